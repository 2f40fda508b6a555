//! Nav2's costmap filters: the keepout filter, the speed filter and the binary filter.
//!
//! Each filter has an info message that names the topic of a mask. A keepout filter's mask goes
//! into the costmap. The other two publish a value that depends on the mask's cell under the robot.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::map_frames::{MapFrames, StampedGrid};
use crate::config::Level;
use crate::costmap::MaskSource;
use crate::engine::context::Context;
use crate::engine::costmap_updater::GridId;
use crate::engine::effects::Effects;
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::status::diagnostics::Diagnostics;
use crate::engine::status::readiness::NotReady;
use crate::grid::Point;
use crate::params::{Filter, FilterKind, Params};

/// The first keepout filter uses the mask on this topic until an info message names another.
pub const DEFAULT_MASK_TOPIC: &str = "keepout_filter_mask";
const MAX_MASK_TOPICS: usize = 32;
/// The two values of `CostmapFilterInfo.type` that a speed filter accepts.
const SPEED_IN_PERCENT: u8 = 1;
const SPEED_IN_METRES_PER_SECOND: u8 = 2;
const UNKNOWN_MASK_VALUE: i8 = -1;
const NO_SPEED_LIMIT: f64 = 0.0;

/// A `nav2_msgs/CostmapFilterInfo`.
#[derive(Clone, Debug, Default)]
pub struct FilterInfo {
    pub kind: u8,
    pub mask_topic: String,
    pub base: f32,
    pub multiplier: f32,
}

impl FilterInfo {
    /// Converts the value of a mask's cell into the filter's own unit.
    fn scale(&self, mask_value: i8) -> f64 {
        f64::from(self.base) + f64::from(self.multiplier) * f64::from(mask_value)
    }
}

/// What a speed filter or a binary filter publishes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FilterOutput {
    /// A limit of 0 means that there is no limit.
    SpeedLimit {
        limit: f64,
        is_percentage: bool,
    },
    State(bool),
}

pub(crate) struct CostmapFilters {
    /// The last info message of each declared filter.
    infos: Vec<Option<FilterInfo>>,
    /// The indices of the filters whose info topic has had a publisher.
    filters_with_publisher: BTreeSet<usize>,
    /// The last output of each declared filter.
    last_outputs: Vec<Option<FilterOutput>>,
    /// The last mask on each subscribed topic. It is kept because a latched mask arrives only once,
    /// and another filter may name its topic later.
    masks: BTreeMap<String, Option<StampedGrid>>,
}

impl CostmapFilters {
    pub fn new(params: &Params) -> Self {
        let mut infos = vec![None; params.layer_config().filters.len()];
        if let Some(&first) = keepout_filters(params).first() {
            infos[first] = Some(FilterInfo {
                mask_topic: DEFAULT_MASK_TOPIC.into(),
                ..FilterInfo::default()
            });
        }
        Self {
            last_outputs: vec![None; infos.len()],
            infos,
            filters_with_publisher: BTreeSet::new(),
            masks: BTreeMap::from([(DEFAULT_MASK_TOPIC.into(), None)]),
        }
    }

    /// Returns the mask's topic if the node has yet to subscribe to it.
    pub fn set_info(
        &mut self,
        index: usize,
        info: FilterInfo,
        map_frames: &mut MapFrames,
        context: &Context,
        effects: &mut Effects,
    ) -> Option<String> {
        self.handle_info_publisher(index);
        let filter = &context.params.layer_config().filters[index];
        if let Err(cause) = self.check_info(&info, &filter.kind) {
            effects.reject_message(&filter.info_topic, cause, context);
            return None;
        }
        let topic = info.mask_topic.clone();
        let is_new_topic = !self.masks.contains_key(&topic);
        let old_info = self.infos[index].replace(info);
        let has_changed_topic = old_info.is_none_or(|old| old.mask_topic != topic);
        let mask = self.masks.entry(topic.clone()).or_default();
        if has_changed_topic && filter.kind == FilterKind::Keepout {
            let source = MaskSource::Filter(index);
            match mask {
                Some(mask) => {
                    map_frames.receive(GridId::Mask(source), mask.clone(), context, effects);
                }
                None => map_frames.remove_mask(source, context, effects),
            }
        }
        is_new_topic.then_some(topic)
    }

    /// Records that the info topic of a filter has a publisher.
    pub fn handle_info_publisher(&mut self, index: usize) {
        self.filters_with_publisher.insert(index);
    }

    /// The optional keepout filters for which no publisher of the info topic has been found yet.
    pub fn without_info_publisher(&self, params: &Params) -> Vec<usize> {
        let mut indices = keepout_filters(params);
        indices.retain(|index| !self.is_expecting_mask(*index, params));
        indices
    }

    fn is_expecting_mask(&self, index: usize, params: &Params) -> bool {
        !params.layer_config().filters[index].is_optional
            || self.filters_with_publisher.contains(&index)
    }

    /// Why there is no path, if an enabled keepout filter is still waiting for its mask.
    pub fn missing_keepout_mask(&self, params: &Params) -> Option<NotReady> {
        let filters = &params.layer_config().filters;
        let index = keepout_filters(params).into_iter().find(|&index| {
            filters[index].enabled
                && self.is_expecting_mask(index, params)
                && self.mask_of(index).is_none()
        })?;
        let Filter {
            name, info_topic, ..
        } = &filters[index];
        Some(NotReady::NoKeepoutMask(format!(
            "waiting for the mask of the keepout filter {name}, which the topic {info_topic:?} \
             must name; start its servers, or set {name}.enabled to false"
        )))
    }

    fn check_info(&self, info: &FilterInfo, kind: &FilterKind) -> Result<(), &'static str> {
        let has_speed_type = [SPEED_IN_PERCENT, SPEED_IN_METRES_PER_SECOND].contains(&info.kind);
        let is_new_topic = !self.masks.contains_key(&info.mask_topic);
        if info.mask_topic.is_empty() {
            Err("filter_mask_topic is empty")
        } else if !(info.base + info.multiplier).is_finite() {
            Err("base and multiplier must be finite")
        } else if matches!(kind, FilterKind::Speed { .. }) && !has_speed_type {
            Err("type must be 1 or 2 for a speed filter")
        } else if is_new_topic && self.masks.len() >= MAX_MASK_TOPICS {
            Err("too many mask topics have been named")
        } else {
            Ok(())
        }
    }

    /// Stores a mask, and passes it to the costmap for each keepout filter that uses its topic.
    pub fn set_mask(
        &mut self,
        mask: StampedGrid,
        map_frames: &mut MapFrames,
        context: &Context,
        effects: &mut Effects,
    ) {
        let keepout_filters = keepout_filters(&context.params);
        for &index in &keepout_filters {
            if let Some(info) = &self.infos[index]
                && info.mask_topic == mask.topic
            {
                let id = GridId::Mask(MaskSource::Filter(index));
                map_frames.receive(id, mask.clone(), context, effects);
            }
        }
        // A mask on the default topic applies even if no keepout filter is declared.
        if keepout_filters.is_empty() && mask.topic == DEFAULT_MASK_TOPIC {
            let id = GridId::Mask(MaskSource::Topic);
            map_frames.receive(id, mask.clone(), context, effects);
        }
        self.masks.insert(mask.topic.clone(), Some(mask));
    }

    /// The outputs that have changed since the last poll, each with the index of its filter.
    pub fn poll(&mut self, context: &Context) -> Vec<(usize, FilterOutput)> {
        let mut changed = Vec::new();
        for (index, filter) in context.params.layer_config().filters.iter().enumerate() {
            let output = match filter.kind {
                FilterKind::Keepout => None,
                FilterKind::Speed { .. } => self.speed_limit(index, filter.enabled, context),
                FilterKind::Binary { default_state, .. } if !filter.enabled => {
                    Some(FilterOutput::State(default_state))
                }
                FilterKind::Binary {
                    default_state,
                    flip_threshold,
                    ..
                } => self.binary_state(index, default_state, flip_threshold, context),
            };
            if let Some(output) = output
                && self.last_outputs[index] != Some(output)
            {
                self.last_outputs[index] = Some(output);
                changed.push((index, output));
            }
        }
        changed
    }

    /// `None` keeps the last limit. That happens unless the robot is on a known cell of the mask.
    fn speed_limit(&self, index: usize, enabled: bool, context: &Context) -> Option<FilterOutput> {
        let info = self.infos[index].as_ref()?;
        let is_percentage = info.kind == SPEED_IN_PERCENT;
        let mut limit = NO_SPEED_LIMIT;
        if enabled {
            let value = self.mask_under_robot(index, context)?.known_value()?;
            let scaled = info.scale(value);
            let is_valid = scaled >= 0.0 && !(is_percentage && scaled > 100.0);
            if value != 0 && is_valid {
                limit = scaled;
            }
        }
        // A controller starts with no limit, so that need not be the first message.
        let is_needed = limit > NO_SPEED_LIMIT || self.last_outputs[index].is_some();
        is_needed.then_some(FilterOutput::SpeedLimit {
            limit,
            is_percentage,
        })
    }

    /// `None` keeps the last state. That happens on an unknown cell, and without the mask or TF.
    fn binary_state(
        &self,
        index: usize,
        default_state: bool,
        flip_threshold: f64,
        context: &Context,
    ) -> Option<FilterOutput> {
        let has_published = self.last_outputs[index].is_some();
        let is_flipped = match self.mask_under_robot(index, context) {
            None | Some(MaskCell::Value(UNKNOWN_MASK_VALUE)) if has_published => return None,
            Some(MaskCell::Value(value @ 0..)) => {
                self.infos[index].as_ref()?.scale(value) > flip_threshold
            }
            _ => false,
        };
        Some(FilterOutput::State(default_state != is_flipped))
    }

    /// `None` if the filter has no mask yet, or TF cannot place the robot on it.
    fn mask_under_robot(&self, index: usize, context: &Context) -> Option<MaskCell> {
        let mask = self.mask_of(index)?;
        let tf_buffer = &context.tf_buffer;
        let robot = tf_buffer.robot().ok()?;
        let global_from_mask = tf_buffer.global_from(&mask.frame, Duration::ZERO).ok()?;
        let in_mask = global_from_mask.inverse_transform_point(&[robot.x, robot.y, 0.0].into());
        let value = mask.grid.value_at(Point::new(in_mask.x, in_mask.y));
        Some(value.map_or(MaskCell::Outside, MaskCell::Value))
    }

    fn mask_of(&self, index: usize) -> Option<&StampedGrid> {
        let info = self.infos[index].as_ref()?;
        self.masks.get(&info.mask_topic)?.as_ref()
    }

    /// Sets each filter's diagnostic status. An enabled filter with no mask warns.
    pub fn report(&self, context: &Context, diagnostics: &mut Diagnostics) {
        for (index, filter) in context.params.layer_config().filters.iter().enumerate() {
            let status = if !filter.enabled {
                DiagnosticStatus::new(Level::Info, "off", "it is not enabled")
            } else if let Some(mask) = self.mask_of(index) {
                match context.tf_buffer.global_from(&mask.frame, Duration::ZERO) {
                    Ok(_) => DiagnosticStatus::ok("its mask is in force"),
                    Err(cause) => {
                        DiagnosticStatus::new(Level::Warning, "waiting_for_transform", cause)
                    }
                }
            } else {
                let topic = &filter.info_topic;
                let message = format!(
                    "waiting for a message on {topic:?}, and then for the mask that it names"
                );
                DiagnosticStatus::new(Level::Warning, "waiting_for_mask", message)
            };
            diagnostics.set_and_log_change(&format!("filter {}", filter.name), status);
        }
    }
}

/// What a mask has at the robot's position.
enum MaskCell {
    Outside,
    Value(i8),
}

impl MaskCell {
    fn known_value(self) -> Option<i8> {
        match self {
            Self::Outside | Self::Value(UNKNOWN_MASK_VALUE) => None,
            Self::Value(value) => Some(value),
        }
    }
}

/// The indices of the keepout filters among the declared filters.
fn keepout_filters(params: &Params) -> Vec<usize> {
    let filters = &params.layer_config().filters;
    (0..filters.len())
        .filter(|&index| filters[index].kind == FilterKind::Keepout)
        .collect()
}
