//! The combinations that a vendor inherits: those with a common value that its own defines replace.
//!
//! `.define` can choose that value on any device, so they are compiled. But nobody wrote them for
//! that vendor, so nothing in them can fail a build.

use crate::Spec;
use crate::grammar::MAX_COMBINATIONS;
use clbake_source::VendorSpec;

impl Spec {
    pub fn is_inherited(&self, combination: usize) -> bool {
        self.inherited.binary_search(&combination).is_ok()
    }

    /// Whether it may not be meant to compile.
    pub fn is_optional(&self, combination: usize) -> bool {
        combination < self.incomplete || self.is_inherited(combination)
    }

    /// The combinations that are not inherited.
    pub fn stated(&self) -> impl Iterator<Item = usize> {
        (0..self.combinations.len()).filter(|index| !self.is_inherited(*index))
    }

    pub fn inherited_by(&self, vendor: &VendorSpec) -> Vec<usize> {
        let mut inherited = self.inherited.clone();
        inherited.retain(|index| self.vendor_of(*index) == Some(vendor));
        inherited
    }

    pub(crate) fn warnings_of_limit(&self, source: &str) -> impl Iterator<Item = String> {
        self.vendors_over_limit.iter().map(move |vendor| {
            format!(
                "in the program of {source}, a common value that {vendor}'s defines replace is not embedded for {vendor}, \
                since that would make more than {MAX_COMBINATIONS} combinations; list the values that it needs among \
                its own defines"
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Analysed, MacroInput, SourceAnalysis, Spec};

    fn spec(source: &str, common: &str, amds: &str) -> Spec {
        let fields =
            format!("defines: {{ {common} }}, vendors: {{ amd: {{ defines: {{ {amds} }} }} }}");
        let text = format!("mod p {{ sources: [inline({source:?})], {fields} }}");
        let MacroInput(mut modules) = syn::parse_str(&text).unwrap();
        modules.remove(0).programs.unwrap().remove(0).spec
    }

    fn inherited(common: &str, amds: &str) -> Vec<String> {
        let spec = spec("", common, amds);
        let values = |index: &usize| {
            let defines = spec.combinations[*index].iter();
            defines.map(|define| define.value()).collect()
        };
        spec.inherited.iter().map(values).collect()
    }

    fn analysis(spec: &Spec) -> SourceAnalysis {
        match SourceAnalysis::take(spec, env!("CARGO_MANIFEST_DIR").as_ref(), None) {
            Analysed::Sound(analysis, _) => *analysis,
            Analysed::Faulty(mistakes, _) => panic!("{mistakes:?}"),
        }
    }

    #[test]
    fn lists_multiply_and_lone_values_come_back_alone_and_together() {
        assert_eq!(inherited("A: [1, 2], B: [3, 4]", "A: [9, 2]"), ["13", "14"]);
        assert_eq!(
            inherited("A: 1, B: 2, C: 3, D: 4", "A: 7, B: 8, C: 9, D: 4"),
            ["1894", "7294", "7834", "1234"]
        );
    }

    #[test]
    fn too_many_inherited_combinations_are_a_warning() {
        let common = format!("A: {:?}", Vec::from_iter(0..600));
        let spec = spec("", &common, "A: 1000");
        assert_eq!((spec.combinations.len(), spec.inherited.len()), (601, 0));
        assert!(analysis(&spec).warnings[0].contains("not embedded for amd"));
    }

    #[test]
    fn an_inherited_combination_makes_no_kernel_optional() {
        let source = "#if A + B != 10\nkernel void k() {}\n#endif";
        let analysis = analysis(&spec(source, "A: 1, B: 2", "A: 8, B: 9"));
        assert!(!analysis.signatures.kernels[0].optional);
    }
}
