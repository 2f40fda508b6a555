//! Nav2's costmap filters: an info message names a mask, which gives zones, a speed limit or a state.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::map_frames::MapFrames;
use crate::config::Level;
use crate::costmap::MaskSource;
use crate::engine::context::Context;
use crate::engine::costmap_updater::GridId;
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::grid::{OccupancyMap, Point};
use crate::params::FilterKind;

/// It is obeyed until an info message names another.
pub const DEFAULT_MASK_TOPIC: &str = "keepout_filter_mask";
const MAX_MASK_TOPICS: usize = 32;
/// The types of `CostmapFilterInfo` that a speed filter takes.
const PERCENT: u8 = 1;
const METRES_A_SECOND: u8 = 2;

/// A `CostmapFilterInfo`.
#[derive(Clone, Debug, Default)]
pub struct FilterInfo {
    pub kind: u8,
    pub mask_topic: String,
    pub base: f32,
    pub multiplier: f32,
}

/// What the filter of an index has to publish.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FilterOutput {
    /// 0 is no limit.
    SpeedLimit {
        limit: f64,
        is_percentage: bool,
    },
    State(bool),
}

pub(crate) struct CostmapFilters {
    infos: Vec<Option<FilterInfo>>,
    sent: Vec<Option<FilterOutput>>,
    /// The last mask on each topic that is listened to, with its frame. A latched one comes only once.
    masks: BTreeMap<String, Option<(String, Arc<OccupancyMap>)>>,
}

impl CostmapFilters {
    pub fn new(context: &Context) -> Self {
        let filters = &context.params.layer_config().filters;
        let mut infos = vec![None; filters.len()];
        if let Some(first) = filters
            .iter()
            .position(|filter| filter.kind == FilterKind::Keepout)
        {
            infos[first] = Some(FilterInfo {
                mask_topic: DEFAULT_MASK_TOPIC.into(),
                ..FilterInfo::default()
            });
        }
        Self {
            sent: vec![None; filters.len()],
            infos,
            masks: BTreeMap::from([(DEFAULT_MASK_TOPIC.into(), None)]),
        }
    }

    /// Returns a topic that must now be listened to.
    pub fn set_info(
        &mut self,
        index: usize,
        info: FilterInfo,
        grids: &mut MapFrames,
        context: &mut Context,
    ) -> Option<String> {
        let (filter, topic) = (
            context.params.layer_config().filters[index].clone(),
            info.mask_topic.clone(),
        );
        let is_new = !self.masks.contains_key(&topic);
        let fault = if topic.is_empty() {
            Some("filter_mask_topic is empty")
        } else if !(info.base + info.multiplier).is_finite() {
            Some("base and multiplier must be finite")
        } else if matches!(filter.kind, FilterKind::Speed { .. })
            && ![PERCENT, METRES_A_SECOND].contains(&info.kind)
        {
            Some("type must be 1 or 2 for a speed filter")
        } else {
            (is_new && self.masks.len() >= MAX_MASK_TOPICS)
                .then_some("too many mask topics have been named")
        };
        if let Some(cause) = fault {
            context.reject_message(&filter.info_topic, cause);
            return None;
        }
        let is_same_mask = self.infos[index]
            .replace(info)
            .is_some_and(|old| old.mask_topic == topic);
        match self.masks.entry(topic.clone()).or_default() {
            _ if is_same_mask || filter.kind != FilterKind::Keepout => {}
            Some((frame, mask)) => grids.receive(
                GridId::Mask(MaskSource::Filter(index)),
                &topic,
                (frame, mask.clone()),
                context,
            ),
            None => grids.remove_mask(MaskSource::Filter(index), context),
        }
        is_new.then_some(topic)
    }

    pub fn set_mask(
        &mut self,
        topic: &str,
        frame: &str,
        mask: OccupancyMap,
        grids: &mut MapFrames,
        context: &mut Context,
    ) {
        let (mask, params) = (Arc::new(mask), context.params.clone());
        let keepouts = || {
            params
                .layer_config()
                .filters
                .iter()
                .enumerate()
                .filter(|(_, filter)| filter.kind == FilterKind::Keepout)
        };
        let readers = keepouts().filter(|&(index, _)| {
            self.infos[index]
                .as_ref()
                .is_some_and(|info| info.mask_topic == topic)
        });
        let plain = (topic == DEFAULT_MASK_TOPIC && keepouts().count() == 0)
            .then_some(GridId::Mask(MaskSource::Topic));
        for slot in readers
            .map(|(index, _)| GridId::Mask(MaskSource::Filter(index)))
            .chain(plain)
        {
            grids.receive(slot, topic, (frame, mask.clone()), context);
        }
        self.masks.insert(topic.into(), Some((frame.into(), mask)));
    }

    fn mask_of(&self, index: usize) -> Option<(&FilterInfo, &str, &OccupancyMap)> {
        let info = self.infos[index].as_ref()?;
        self.masks
            .get(&info.mask_topic)?
            .as_ref()
            .map(|(frame, mask)| (info, frame.as_str(), &**mask))
    }

    /// The signals that have changed with the robot's place.
    pub fn advance(&mut self, context: &Context) -> Vec<(usize, FilterOutput)> {
        let signals =
            (0..self.infos.len()).filter_map(|index| Some((index, self.signal(index, context)?)));
        let changed: Vec<_> = signals
            .filter(|&(index, signal)| self.sent[index] != Some(signal))
            .collect();
        changed
            .iter()
            .for_each(|&(index, signal)| self.sent[index] = Some(signal));
        changed
    }

    /// Nothing keeps the last: on an unknown cell, or when the robot cannot be placed on the mask.
    fn signal(&self, index: usize, context: &Context) -> Option<FilterOutput> {
        let filter = &context.params.layer_config().filters[index];
        let under_robot = || {
            let ((info, frame, mask), robot) = (self.mask_of(index)?, context.frames.robot().ok()?);
            let at = context
                .frames
                .map_from(frame, Duration::ZERO)
                .ok()?
                .inverse_transform_point(&[robot.x, robot.y, 0.0].into());
            Some((info, mask.value_at(Point::new(at.x, at.y))))
        };
        let scaled = |info: &FilterInfo, value: i8| {
            f64::from(info.base) + f64::from(info.multiplier) * f64::from(value)
        };
        match filter.kind {
            FilterKind::Keepout => None,
            FilterKind::Speed { .. } => {
                let is_percentage = self.infos[index].as_ref()?.kind == PERCENT;
                let (info, value) = if filter.enabled {
                    under_robot()?
                } else {
                    (self.infos[index].as_ref()?, Some(0))
                };
                let value = value.filter(|&value| value != -1)?;
                let is_limit =
                    |limit: &f64| value != 0 && *limit >= 0.0 && !(is_percentage && *limit > 100.0);
                let limit = Some(scaled(info, value)).filter(is_limit).unwrap_or(0.0);
                // A controller starts with no limit.
                (limit > 0.0 || self.sent[index].is_some()).then_some(FilterOutput::SpeedLimit {
                    limit,
                    is_percentage,
                })
            }
            FilterKind::Binary {
                default_state,
                flip_threshold,
                ..
            } => match under_robot().filter(|_| filter.enabled) {
                Some((_, Some(-1))) | None if filter.enabled && self.sent[index].is_some() => None,
                Some((info, Some(value @ 0..))) => Some(FilterOutput::State(
                    default_state != (scaled(info, value) > flip_threshold),
                )),
                _ => Some(FilterOutput::State(default_state)),
            },
        }
    }

    /// A filter that has no mask does nothing, which must not go unsaid.
    pub fn survey(&self, context: &mut Context) {
        for (index, filter) in context.params.layer_config().filters.iter().enumerate() {
            let placed = self
                .mask_of(index)
                .map(|(_, frame, _)| context.frames.map_from(frame, Duration::ZERO));
            let report = match placed {
                _ if !filter.enabled => {
                    DiagnosticStatus::new(Level::Info, "off", "it is not enabled")
                }
                Some(Ok(_)) => DiagnosticStatus::ok("its mask is in force"),
                Some(Err(cause)) => {
                    DiagnosticStatus::new(Level::Warning, "waiting_for_transform", cause)
                }
                None => {
                    let message = format!(
                        "it does nothing until {:?} names a mask, and that arrives",
                        filter.info_topic
                    );
                    DiagnosticStatus::new(Level::Warning, "waiting_for_mask", message)
                }
            };
            context
                .journal
                .report(&format!("filter {}", filter.name), report);
        }
    }
}
