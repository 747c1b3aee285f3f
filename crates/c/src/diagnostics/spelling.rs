//! "Did you mean".

/// Comparing two names takes the product of their lengths.
const LONGEST_NAME: usize = 100;

/// The end of a message that suggests the candidate that a slip of at most one letter in three would make into `name`.
pub fn nearest<'c>(name: &[u8], candidates: impl Iterator<Item = &'c [u8]>) -> String {
    let (lower, most) = (String::from_utf8_lossy(name).to_lowercase(), (name.len() + 1) / 3);
    let is_plausible = |it: &&[u8]| {
        name.len() <= LONGEST_NAME
            && *it != name
            && it.len().abs_diff(name.len()) <= most
            && it.starts_with(b"_") == name.starts_with(b"_")
    };
    let scored = candidates.filter(is_plausible).map(String::from_utf8_lossy);
    let scored = scored.map(|it| (strsim::osa_distance(&lower, &it.to_lowercase()), it));
    let best = scored.min_by_key(|&(distance, _)| distance);
    let best = best.filter(|&(distance, _)| distance <= most && 2 * distance < name.len());
    best.map(|(_, it)| format!("; did you mean '{it}'?")).unwrap_or_default()
}
