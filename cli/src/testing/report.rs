//! One of Oclgrind's reports, and which argument it is about.

use clbake_driver::notes::Region;

/// Of an address, these bits count within a buffer, and the others number the buffers.
const OFFSET_BITS: u32 = 48;

#[derive(Clone, Debug, Default)]
pub struct OclgrindReport {
    /// Its title, without the address.
    pub what: String,
    pub kernel: String,
    pub address: Option<u64>,
    /// The work-items, and whatever else it says in words.
    pub details: Vec<String>,
    /// Each file, line and column.
    pub places: Vec<(String, usize, usize)>,
}

impl OclgrindReport {
    /// From its title and the indented lines after it.
    pub fn parse(lines: &[String]) -> Self {
        let title = lines[0].replace('\n', ": ");
        let (what, address) = title.split_once(" address 0x").unwrap_or((&title, ""));
        let mut report = Self {
            what: what.replace(" at ", " in "),
            address: u64::from_str_radix(address.trim(), 16).ok(),
            ..Self::default()
        };
        // Lines that are indented further quote LLVM's instruction, or the wrong line of source.
        for line in lines[1..].iter().filter(|line| !line.starts_with("\t ")) {
            let words = Vec::from_iter(line.split_whitespace()).join(" ");
            if let Some(kernel) = words.strip_prefix("Kernel: ") {
                report.kernel = kernel.into();
            } else if let Some(place) = place_in(line) {
                report.places.push(place);
            } else if !words.is_empty() {
                report.details.push(words);
            }
        }
        report.places.dedup();
        report
    }

    fn access_bytes(&self) -> Option<u64> {
        self.what
            .split_once("of size ")?
            .1
            .split(' ')
            .next()?
            .parse()
            .ok()
    }

    /// How many bytes outside its argument the access to `address` was, and all of that in words.
    pub fn locate(&self, address: u64, regions: &[Region]) -> Option<(u64, String)> {
        let offset_in = |region: &Region| match region.address {
            Some(_) if self.what.ends_with("local memory") => None,
            Some(start) => Some(address.wrapping_sub(start) as i64)
                .filter(|offset| offset.unsigned_abs() < 1 << (OFFSET_BITS - 1)),
            None if !self.what.ends_with("local memory") => None,
            // Where a `local` argument starts is known only up to its buffer's number.
            None if regions.iter().filter(|one| one.address.is_none()).count() > 1 => None,
            None => Some((address << (64 - OFFSET_BITS)) as i64 >> (64 - OFFSET_BITS)),
        };
        let size = self.access_bytes().unwrap_or(1) as i64;
        let mut candidates = Vec::new();
        for region in regions {
            if let Some(offset) = offset_in(region) {
                let outside = (-offset).max(offset + size - region.bytes as i64).max(0);
                candidates.push((outside as u64, offset, region));
            }
        }
        let &(outside, offset, region) = candidates.iter().min_by_key(|(outside, ..)| *outside)?;
        // One buffer may be given for several arguments.
        candidates
            .retain(|(.., other)| (other.address, other.bytes) == (region.address, region.bytes));
        let names =
            Vec::from_iter(candidates.iter().map(|(.., one)| &*one.argument)).join("` or `");
        let whole = format!("the argument `{names}`, which has {} bytes", region.bytes);
        let words = match (outside, offset) {
            (0, _) => format!("it is at byte {offset} of {whole}"),
            (_, ..0) => format!("it starts {outside} bytes before the start of {whole}"),
            _ => format!(
                "it is at byte {offset}, and reaches {outside} bytes past the end of {whole}"
            ),
        };
        Some((outside, words))
    }
}

/// From `At line 5 (column 28) of kernels/count.cl:`.
fn place_in(line: &str) -> Option<(String, usize, usize)> {
    let (number, rest) = line.strip_prefix("\tAt line ")?.split_once(" (column ")?;
    let (column, file) = rest.split_once(") of ")?;
    Some((
        file.strip_suffix(':')?.into(),
        number.parse().ok()?,
        column.parse().ok()?,
    ))
}
