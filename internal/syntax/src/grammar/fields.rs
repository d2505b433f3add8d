//! The fields of one module.

use super::defines::{Axis, axes};
use super::items::{Mistakes, group};
use super::tune::TuneSyntax;
use super::vendors::VendorSyntax;
use super::{local_sizes, values};
use crate::{Location, Source, Spec};
use clbake_source::{DriverOption, parse_option};
use proc_macro2::{Delimiter, Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Error, Ident, LitStr, Path, Result, Token};

/// Reads what follows a field's colon.
type Reader = fn(&mut Fields, ParseStream<'_>, &mut Mistakes) -> Result<()>;

/// Users find them in `runtime/fields.md`.
const FIELDS: &[(&str, Reader)] = &[
    ("sources", Fields::sources),
    ("include_dirs", Fields::include_dirs),
    ("defines", Fields::defines),
    ("define_sets", Fields::define_sets),
    ("variants", Fields::variants),
    ("tune", Fields::tune),
    ("options", Fields::options),
    ("local_sizes", Fields::local_sizes),
    ("vendors", Fields::vendors),
    ("devices", Fields::devices),
    ("requires", Fields::requires),
    ("ignore_includes", Fields::ignore_includes),
    ("headers", Fields::headers),
    ("export", Fields::export),
    ("constants", Fields::constants),
    ("types_from", Fields::types_from),
    ("derive", Fields::derive),
    ("half", Fields::half),
];

/// One item of `define_sets`.
#[derive(Default)]
pub struct Set {
    pub defines: Vec<Axis>,
    pub requires: Vec<String>,
}

impl Set {
    fn add_item(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        if values::takes_field(input, "requires")? {
            self.requires.extend(values::extensions(input, mistakes)?);
        } else {
            self.defines.push(Axis::parse(input, mistakes)?);
        }
        Ok(())
    }
}

pub struct Variant {
    pub name: Ident,
    pub set: Set,
    pub types_from: Option<Path>,
}

#[derive(Default)]
pub struct Fields {
    seen: Vec<&'static str>,
    /// What all variants share.
    pub spec: Spec,
    pub source_spans: Vec<Span>,
    pub include_spans: Vec<Span>,
    pub header_spans: Vec<Span>,
    pub size_spans: Vec<Span>,
    pub export_spans: Vec<Span>,
    pub constant_spans: Vec<Span>,
    pub sized_kernels: Vec<Ident>,
    pub defines: Vec<Axis>,
    pub sets: Vec<Set>,
    pub variants: Vec<Variant>,
    pub tune: TuneSyntax,
    pub vendors: Vec<VendorSyntax>,
    pub types_from: Option<Path>,
    pub derives: Vec<Path>,
    pub half_as_f16: Option<Span>,
}

impl Fields {
    pub fn parse(tokens: TokenStream, module: &Ident, mistakes: &mut Mistakes) -> Self {
        let mut fields = Self::default();
        mistakes.each(tokens, |input, mistakes| fields.field(input, mistakes));
        if !fields.seen.contains(&"sources") {
            mistakes.add(
                module.span(),
                "this program has no sources; add `sources: [\"kernels/name.cl\"]`",
            );
        }
        fields
    }

    fn field(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let name = input.call(Ident::parse_any)?;
        let Some((field, read)) = FIELDS.iter().find(|(known, _)| name == known) else {
            return Err(self.unknown(&name));
        };
        if self.seen.contains(field) {
            let message = format!("the field `{field}` is given twice; join the two");
            return Err(Error::new(name.span(), message));
        }
        self.seen.push(field);
        input.parse::<Token![:]>()?;
        read(self, input, mistakes)
    }

    fn unknown(&mut self, name: &Ident) -> Error {
        let nearest = nearest_field(&name.to_string());
        if nearest == Some("sources") {
            // The misspelling is the mistake: do not also say that there are no sources.
            self.seen.push("sources");
        }
        let help = match nearest {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => {
                let names: Vec<&str> = FIELDS.iter().map(|(name, _)| *name).collect();
                format!("the fields are `{}`", names.join("`, `"))
            }
        };
        Error::new(name.span(), format!("unknown field `{name}`; {help}"))
    }

    fn sources(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let span = input.span();
        let list = group(input, Delimiter::Bracket, "[\"kernels/blur.cl\"]")?;
        if list.is_empty() {
            let message = "this program has no sources; list at least one";
            return Err(Error::new(span, message));
        }
        for (span, source) in mistakes.each(list, |input, _| values::source(input)) {
            self.source_spans.push(span);
            self.spec.sources.push(source);
        }
        Ok(())
    }

    fn include_dirs(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        mistakes.list(input, "[\"kernels/include\"]", |input, _| {
            let (span, location) = values::include_dir(input)?;
            self.include_spans.push(span);
            self.spec.include_dirs.push(location);
            Ok(())
        })?;
        Ok(())
    }

    fn defines(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        self.defines.extend(axes(input, mistakes)?);
        Ok(())
    }

    fn define_sets(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        self.sets = mistakes.list(input, "[{ T: \"uchar4\", MAX: 255 }]", |input, mistakes| {
            let mut set = Set::default();
            let items = group(input, Delimiter::Brace, "{ RADIUS: 3, USE_LOCAL }")?;
            mistakes.each(items, |input, mistakes| set.add_item(input, mistakes));
            Ok(set)
        })?;
        Ok(())
    }

    fn variants(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let variants = group(input, Delimiter::Brace, "{ single: { REAL: \"float\" } }")?;
        mistakes.each(variants, |input, mistakes| self.variant(input, mistakes));
        Ok(())
    }

    fn variant(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let name: Ident = input.parse()?;
        if self.variants.iter().any(|known| known.name == name) {
            let message = format!("the variant `{name}` is given twice");
            return Err(Error::new(name.span(), message));
        }
        input.parse::<Token![:]>()?;
        let mut variant = Variant {
            name,
            set: Set::default(),
            types_from: None,
        };
        let items = group(input, Delimiter::Brace, "{ REAL: \"float\" }")?;
        mistakes.each(items, |input, mistakes| {
            if !values::takes_field(input, "types_from")? {
                return variant.set.add_item(input, mistakes);
            }
            variant.types_from = Some(values::path(input, "super::fill")?);
            Ok(())
        });
        self.variants.push(variant);
        Ok(())
    }

    fn tune(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        self.tune = TuneSyntax::parse(input, mistakes)?;
        Ok(())
    }

    fn options(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        mistakes.list(input, "[\"-cl-mad-enable\"]", |input, _| self.option(input))?;
        Ok(())
    }

    fn option(&mut self, input: ParseStream<'_>) -> Result<()> {
        let text: LitStr = input.parse()?;
        match parse_option(&text.value()).map_err(|cause| Error::new(text.span(), cause))? {
            DriverOption::Define(define) => self.defines.push(Axis {
                span: text.span(),
                values: vec![define],
            }),
            DriverOption::IncludeDir(folder) => {
                self.include_spans.push(text.span());
                self.spec.include_dirs.push(Location::Package(folder));
            }
            DriverOption::Flag(flag) => self.spec.options.push(flag),
        }
        Ok(())
    }

    fn local_sizes(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let sizes = mistakes.list(input, "[[16, 16]]", |input, _| local_sizes::parse(input))?;
        for item in sizes {
            self.sized_kernels.extend(item.kernel);
            self.size_spans.push(item.span);
            self.spec.local_sizes.push(item.size);
        }
        Ok(())
    }

    fn vendors(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let vendors = group(
            input,
            Delimiter::Brace,
            "{ nvidia: { defines: { TILE: 32 } } }",
        )?;
        for vendor in mistakes.each(vendors, VendorSyntax::parse) {
            if self.vendors.iter().any(|known| known.name == vendor.name) {
                mistakes.add(
                    vendor.name.span(),
                    format!("the vendor `{}` is given twice", vendor.name),
                );
                continue;
            }
            let kernels = vendor
                .local_sizes
                .iter()
                .filter_map(|item| item.kernel.clone());
            self.sized_kernels.extend(kernels);
            self.vendors.push(vendor);
        }
        Ok(())
    }

    fn devices(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        self.spec.devices =
            mistakes.list(input, "[gpu, \"nvidia\"]", |input, _| values::device(input))?;
        Ok(())
    }

    fn requires(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        self.spec.requires = values::extensions(input, mistakes)?;
        Ok(())
    }

    fn ignore_includes(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        self.spec.ignored = mistakes.list(input, "[\"editor_stub.h\"]", |input, _| {
            Ok(input.parse::<LitStr>()?.value())
        })?;
        Ok(())
    }

    fn headers(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        mistakes.list(input, "[\"kernels/include/fast.h\"]", |input, _| {
            let (span, source) = values::source(input)?;
            let Source::File(location) = source else {
                let message = "a header cannot be `inline`, since it would have no name to include";
                return Err(Error::new(span, message));
            };
            self.header_spans.push(span);
            self.spec.headers.push(location);
            Ok(())
        })?;
        Ok(())
    }

    fn export(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        (self.spec.exports, self.export_spans) = values::c_names(input, mistakes, "[GROUP, body]")?;
        Ok(())
    }

    fn constants(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        (self.spec.constants, self.constant_spans) = values::c_names(input, mistakes, "[TILE]")?;
        Ok(())
    }

    fn types_from(&mut self, input: ParseStream<'_>, _: &mut Mistakes) -> Result<()> {
        self.types_from = Some(values::path(input, "super::fill")?);
        Ok(())
    }

    fn derive(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let name = |path: &Path| path.segments.last().map(|last| last.ident.clone());
        mistakes.list(input, "[Hash, bytemuck::Pod]", |input, _| {
            let path = values::path(input, "bytemuck::Pod")?;
            if let Some(again) = name(&path)
                && self
                    .derives
                    .iter()
                    .any(|known| name(known).as_ref() == Some(&again))
            {
                return Err(Error::new(
                    again.span(),
                    format!("`{again}` is given twice"),
                ));
            }
            self.derives.push(path);
            Ok(())
        })?;
        Ok(())
    }

    fn half(&mut self, input: ParseStream<'_>, _: &mut Mistakes) -> Result<()> {
        let span = input.span();
        match input.parse::<Ident>() {
            Ok(name) if name == "f16" => self.half_as_f16 = Some(span),
            Ok(name) if name == "u16" => {}
            _ => return Err(Error::new(span, "expected `f16` or `u16`")),
        }
        Ok(())
    }
}

/// The field that `unknown` is a likely misspelling of.
fn nearest_field(unknown: &str) -> Option<&'static str> {
    let distance = |known: &&str| strsim::levenshtein(known, unknown);
    let nearest = FIELDS.iter().map(|(name, _)| *name).min_by_key(distance)?;
    if distance(&nearest) <= 3 || nearest.starts_with(unknown) {
        Some(nearest)
    } else {
        None
    }
}
