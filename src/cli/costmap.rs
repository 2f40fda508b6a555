//! `astar-planner costmap`: writes the cost of each cell as an image.

use std::io::{self, Write};

use serde_json::json;

use super::args::CostmapArgs;
use super::error::Error;
use super::load::load;
use super::output::milliseconds;
use crate::formats::save_costs;

pub(super) fn run(args: &CostmapArgs) -> Result<bool, Error> {
    let inputs = load(&args.common, &[&args.out], &[], &[])?;
    save_costs(&inputs.costmap, inputs.row_order, &args.out)?;
    let inflate_ms = milliseconds(inputs.inflate_time);
    let line = if args.common.json {
        json!({"load_ms": milliseconds(inputs.load_time), "inflate_ms": inflate_ms}).to_string()
    } else {
        let geometry = inputs.costmap.geometry();
        format!(
            "wrote {} x {} costs to {}, inflated in {inflate_ms:.1} ms",
            geometry.width(),
            geometry.height(),
            args.out.display()
        )
    };
    writeln!(io::stdout(), "{line}")?;
    Ok(true)
}
