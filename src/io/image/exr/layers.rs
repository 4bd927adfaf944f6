//! Which channels of an EXR file make the picture.

use std::collections::BTreeMap;

use exr::meta::attribute::Text;
use exr::meta::header::Header;
use spg_runtime::Result;

use crate::io::error::refusal;

/// What renderers call the finished picture.
const MAIN_NAMES: [&str; 6] = ["beauty", "combined", "rgba", "rgb", "color", "image"];
const HOW_TO_CHOOSE: &str = "choose a layer or a channel (in the command, with `--layer`)";
const MAX_LISTED: usize = 32;

/// Where each component of a pixel comes from.
pub(super) struct Picture {
    pub(super) part: usize,
    /// Indices of the part's channels; `None` for a colour that the file lacks.
    pub(super) channels: Vec<Option<usize>>,
}

/// The channels of one part whose names are the same up to the last dot, as `beauty.R` and `beauty.G` are.
struct Layer {
    part: usize,
    prefix: String,
    /// The prefix, behind the part's name if that is needed.
    name: String,
    /// The rest of each channel's name, and its index.
    channels: Vec<(String, usize)>,
}

pub(super) fn choose(parts: &[Header], wanted: Option<&str>, warnings: &mut Vec<String>) -> Result<Picture> {
    let layers = layers_of(parts);
    let names = listed(layers.iter().map(|layer| &layer.name));
    if let Some(wanted) = wanted {
        let by_name = layers.iter().find(|layer| layer.name == wanted);
        let layer = by_name.or_else(|| layers.iter().find(|layer| layer.prefix == wanted));
        let found = layer
            .map(|layer| layer.picture(warnings))
            .or_else(|| layers.iter().find_map(|it| it.channel(wanted)).map(Ok));
        let cause = format!("it has no layer or channel `{wanted}`");
        return found.unwrap_or_else(|| Err(refusal(cause, format!("its layers are {names}"))));
    }
    let best = layers.iter().map(Layer::rank).min();
    let mut likeliest = layers.iter().filter(|layer| Some(layer.rank()) == best);
    let (Some(layer), None) = (likeliest.next(), likeliest.next()) else {
        return Err(refusal(format!("none of its layers ({names}) is the main one"), HOW_TO_CHOOSE));
    };
    let is_plain = parts.len() == 1 && layer.prefix.is_empty() && layer.color_count() == 3;
    if layers.len() > 1 && !is_plain {
        warnings.push(format!("of its layers ({names}), only `{}` is read; for another, {HOW_TO_CHOOSE}", layer.name));
    }
    layer.picture(warnings)
}

fn layers_of(parts: &[Header]) -> Vec<Layer> {
    let mut layers = Vec::new();
    for (part, header) in parts.iter().enumerate() {
        let mut groups = BTreeMap::<String, Vec<_>>::new();
        for (index, channel) in header.channels.list.iter().enumerate() {
            let name = decoded(&channel.name);
            let (prefix, rest) = name.rsplit_once('.').unwrap_or(("", &name));
            groups.entry(prefix.into()).or_default().push((rest.into(), index));
        }
        let part_name = header.own_attributes.layer_name.as_ref().filter(|_| parts.len() > 1);
        for (prefix, channels) in groups {
            let name = match part_name.map(decoded) {
                Some(part_name) if prefix.is_empty() => part_name,
                Some(part_name) if !prefix.starts_with(&part_name) => format!("{part_name}.{prefix}"),
                _ if prefix.is_empty() => "rgba".into(),
                _ => prefix.clone(),
            };
            layers.push(Layer { part, prefix, name, channels });
        }
    }
    layers
}

/// OpenEXR writes UTF-8, which the decoder takes for Latin-1.
fn decoded(name: &Text) -> String {
    std::str::from_utf8(name.bytes()).map_or_else(|_| name.to_string(), str::to_owned)
}

impl Layer {
    /// The lowest is the likeliest to be meant.
    fn rank(&self) -> impl Ord + use<> {
        let last_word = self.name.rsplit('.').next().unwrap_or_default();
        let is_main = MAIN_NAMES.iter().any(|name| last_word.eq_ignore_ascii_case(name));
        let colors = self.color_count();
        (self.part, colors == 0, !self.prefix.is_empty(), !is_main, 3 - colors)
    }

    fn find(&self, spellings: &[&str]) -> Option<usize> {
        let is_meant = |name: &str| spellings.iter().any(|spelling| name.eq_ignore_ascii_case(spelling));
        self.channels.iter().find(|(name, _)| is_meant(name)).map(|(_, index)| *index)
    }

    fn colors(&self) -> [Option<usize>; 3] {
        [["R", "red"], ["G", "green"], ["B", "blue"]].map(|spellings| self.find(&spellings))
    }

    fn color_count(&self) -> usize {
        self.colors().iter().flatten().count()
    }

    fn picture(&self, warnings: &mut Vec<String>) -> Result<Picture> {
        let [x, y, z, w, u, v, chroma] = ["X", "Y", "Z", "W", "U", "V", "RY"].map(|name| self.find(&[name]));
        let mut last = self.find(&["A", "alpha"]);
        let mut channels = match self.channels[..] {
            [(_, only)] => return Ok(Picture { part: self.part, channels: vec![Some(only)] }),
            _ if self.color_count() > 0 => self.colors().to_vec(),
            _ if chroma.is_some() => return Err(refusal("luminance and chroma are unsupported", "save it as RGB")),
            _ if x.is_some() && y.is_some() => {
                last = w.or(last);
                vec![x, y, z]
            }
            _ if u.is_some() && v.is_some() && y.is_none() => vec![u, v, w],
            _ if y.is_some() => vec![y],
            _ => {
                let names = listed(self.channels.iter().map(|(name, _)| self.full_name(name)));
                return Err(refusal(format!("its channels ({names}) are not one picture"), HOW_TO_CHOOSE));
            }
        };
        channels.extend(last.map(Some));
        let mut others = self.channels.clone();
        others.retain(|(_, index)| !channels.contains(&Some(*index)));
        if self.color_count() < 3 && !others.is_empty() {
            let names = listed(others.iter().map(|(name, _)| self.full_name(name)));
            warnings.push(format!("some of its channels ({names}) are left out; for those, {HOW_TO_CHOOSE}"));
        }
        Ok(Picture { part: self.part, channels })
    }

    fn full_name(&self, channel: &str) -> String {
        if self.prefix.is_empty() { channel.into() } else { format!("{}.{channel}", self.prefix) }
    }

    /// One channel alone, as grey.
    fn channel(&self, wanted: &str) -> Option<Picture> {
        let is_meant = |name: &str| wanted == self.full_name(name) || wanted == format!("{}.{name}", self.name);
        let (_, index) = self.channels.iter().find(|(name, _)| is_meant(name))?;
        Some(Picture { part: self.part, channels: vec![Some(*index)] })
    }
}

fn listed(names: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    let more = if names.len() > MAX_LISTED { " and more" } else { "" };
    let names: Vec<String> = names.take(MAX_LISTED).map(|name| format!("`{name}`")).collect();
    names.join(", ") + more
}
