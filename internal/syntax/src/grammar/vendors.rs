//! One item of `vendors`: `amd: { options: […], defines: {…}, local_sizes: […] }`.

use super::defines::{Axis, axes};
use super::items::{Mistakes, group};
use super::local_sizes::{self, SizeSyntax};
use clbake_entry::parse_gpu_vendor;
use clbake_source::{DeclaredSize, Defines, DriverOption, VendorSpec, parse_option};
use proc_macro2::Delimiter;
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Ident, LitStr, Result, Token};

pub struct VendorSyntax {
    pub name: Ident,
    pub defines: Vec<Axis>,
    options: Vec<String>,
    pub local_sizes: Vec<SizeSyntax>,
    seen: Vec<Ident>,
}

impl VendorSyntax {
    pub fn parse(input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<Self> {
        let name: Ident = input.parse()?;
        parse_gpu_vendor(&name.to_string()).map_err(|cause| Error::new(name.span(), cause))?;
        input.parse::<Token![:]>()?;
        let mut vendor = Self {
            name,
            defines: Vec::new(),
            options: Vec::new(),
            local_sizes: Vec::new(),
            seen: Vec::new(),
        };
        let fields = group(
            input,
            Delimiter::Brace,
            "{ options: [\"-O3\"], defines: { TILE: 16 } }",
        )?;
        mistakes.each(fields, |input, mistakes| vendor.field(input, mistakes));
        Ok(vendor)
    }

    fn field(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let name = input.call(Ident::parse_any)?;
        if self.seen.contains(&name) {
            let message = format!("the field `{name}` is given twice; join the two");
            return Err(Error::new(name.span(), message));
        }
        self.seen.push(name.clone());
        input.parse::<Token![:]>()?;
        match &*name.to_string() {
            "defines" => self.defines.extend(axes(input, mistakes)?),
            "options" => {
                mistakes.list(input, "[\"-O3\"]", |input, _| self.option(input))?;
            }
            "local_sizes" => {
                self.local_sizes =
                    mistakes.list(input, "[[256]]", |input, _| local_sizes::parse(input))?;
            }
            _ => {
                let message = format!(
                    "a vendor has no field `{name}`; it has `defines`, `options` and `local_sizes`"
                );
                return Err(Error::new(name.span(), message));
            }
        }
        Ok(())
    }

    fn option(&mut self, input: ParseStream<'_>) -> Result<()> {
        let text: LitStr = input.parse()?;
        match parse_option(&text.value()).map_err(|cause| Error::new(text.span(), cause))? {
            DriverOption::Define(define) => self.defines.push(Axis {
                span: text.span(),
                values: vec![define],
            }),
            DriverOption::Flag(flag) => self.options.push(flag),
            DriverOption::IncludeDir(_) => {
                let message = "all vendors share the include folders; list it in `include_dirs`";
                return Err(Error::new(text.span(), message));
            }
        }
        Ok(())
    }

    /// Forms of its defines that between them hold every common value that they replace.
    ///
    /// Common lists multiply, as they do anywhere. Lone values do not, or ten tuned parameters would
    /// make a thousand programs: each comes back alone, and then all do together.
    pub fn with_common_values(&self, common: &[&Axis]) -> Vec<Vec<Axis>> {
        let mut widened = self.defines.clone();
        let mut lone: Vec<Axis> = Vec::new();
        for own in &mut widened {
            let Some(&replaced) = common.iter().rfind(|axis| axis.name() == own.name()) else {
                continue;
            };
            let mut missing = replaced.values.clone();
            missing.retain(|value| !own.values.contains(value));
            if replaced.values.len() > 1 {
                own.values.extend(missing);
            } else if !missing.is_empty() {
                lone.push(replaced.clone());
            }
        }
        let mut forms = vec![widened.clone()];
        for restored in lone.chunks(1).chain([&lone[..]]) {
            forms.push([&widened, restored].concat());
        }
        forms
    }

    /// Its sizes replace the common ones of the same kernel, or those of every kernel.
    pub fn spec(&self, common_sizes: &[DeclaredSize]) -> VendorSpec {
        let own: Vec<DeclaredSize> = self
            .local_sizes
            .iter()
            .map(|item| item.size.clone())
            .collect();
        let mut kept = common_sizes.to_vec();
        kept.retain(|common| own.iter().all(|own| own.kernel != common.kernel));
        VendorSpec {
            name: self.name.to_string(),
            defines: Defines::default().with(self.defines.iter().map(|axis| &axis.values[0])),
            options: self.options.clone(),
            local_sizes: [own, kept].concat(),
        }
    }
}
