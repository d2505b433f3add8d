//! The fields of one module.

use super::ProgramSyntax;
use super::defines::{Axis, MAX_COMBINATIONS, axes, combinations};
use super::items::{Mistakes, group};
use crate::{Location, Source, Spec};
use clbake_source::{Defines, DriverOption, LocalSize, parse_option};
use proc_macro2::{Delimiter, Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Ident, LitInt, LitStr, Result, Token, token};

const FIELDS: [&str; 10] = [
    "sources",
    "include_dirs",
    "defines",
    "define_sets",
    "variants",
    "options",
    "local_sizes",
    "devices",
    "requires",
    "ignore_includes",
];

/// More than any device offers.
const MAX_WORK_GROUP: usize = 1 << 16;

struct Variant {
    name: Ident,
    defines: Vec<Axis>,
    requires: Vec<String>,
}

#[derive(Default)]
pub struct Fields {
    mistakes: Mistakes,
    seen: Vec<String>,
    spec: Spec,
    source_spans: Vec<Span>,
    include_spans: Vec<Span>,
    sized_kernels: Vec<Ident>,
    defines: Vec<Axis>,
    sets: Vec<Vec<Axis>>,
    variants: Vec<Variant>,
}

impl Fields {
    pub fn parse(tokens: TokenStream, module: &Ident) -> Self {
        let (mut fields, mut mistakes) = (Self::default(), Mistakes::default());
        mistakes.each(tokens, |input, mistakes| fields.field(input, mistakes));
        if !fields.seen.iter().any(|field| field == "sources") {
            mistakes.add(
                module.span(),
                "this program has no sources; add `sources: [\"kernels/name.cl\"]`",
            );
        }
        Self { mistakes, ..fields }
    }

    fn field(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let name = input.call(Ident::parse_any)?;
        let field = name.to_string();
        if !FIELDS.contains(&&*field) {
            let near = FIELDS
                .into_iter()
                .min_by_key(|known| strsim::levenshtein(known, &field))
                .filter(|known| {
                    strsim::levenshtein(known, &field) <= 3 || known.starts_with(&field)
                });
            self.seen
                .extend(near.filter(|near| *near == "sources").map(String::from));
            let help = near.map_or_else(
                || format!("the fields are `{}`", FIELDS.join("`, `")),
                |near| format!("did you mean `{near}`?"),
            );
            return Err(Error::new(
                name.span(),
                format!("unknown field `{field}`; {help}"),
            ));
        }
        if self.seen.contains(&field) {
            return Err(Error::new(
                name.span(),
                format!("the field `{field}` is given twice; join the two"),
            ));
        }
        self.seen.push(field.clone());
        input.parse::<Token![:]>()?;
        match &*field {
            "sources" => {
                let span = input.span();
                let list = group(input, Delimiter::Bracket, "[\"kernels/blur.cl\"]")?;
                if list.is_empty() {
                    return Err(Error::new(
                        span,
                        "this program has no sources; list at least one",
                    ));
                }
                (self.source_spans, self.spec.sources) = mistakes
                    .each(list, |input, _| source(input))
                    .into_iter()
                    .unzip();
            }
            "include_dirs" => drop(mistakes.list(input, "[\"kernels/include\"]", |input, _| {
                self.include_dir(input)
            })?),
            "options" => {
                drop(mistakes.list(input, "[\"-cl-mad-enable\"]", |input, _| self.option(input))?)
            }
            "defines" => self.defines.extend(axes(input, mistakes)?),
            "define_sets" => {
                self.sets = mistakes.list(input, "[{ T: \"uchar4\", MAX: 255 }]", axes)?
            }
            "variants" => drop(mistakes.each(
                group(input, Delimiter::Brace, "{ single: { REAL: \"float\" } }")?,
                |input, mistakes| self.variant(input, mistakes),
            )),
            "local_sizes" => {
                self.spec.local_sizes.declared =
                    mistakes.list(input, "[[16, 16]]", |input, _| self.local_size(input))?
            }
            "devices" => {
                self.spec.devices =
                    mistakes.list(input, "[gpu, \"nvidia\"]", |input, _| device(input))?
            }
            "requires" => self.spec.requires = extensions(input, mistakes)?,
            _ => {
                self.spec.ignored = mistakes.list(input, "[\"editor_stub.h\"]", |input, _| {
                    Ok(input.parse::<LitStr>()?.value())
                })?
            }
        }
        Ok(())
    }

    fn include_dir(&mut self, input: ParseStream<'_>) -> Result<()> {
        let (span, Source::File(location)) = source(input)? else {
            return Err(input.error("a folder cannot be `inline`"));
        };
        self.include_spans.push(span);
        self.spec.include_dirs.push(location);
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

    fn variant(&mut self, input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<()> {
        let name: Ident = input.parse()?;
        if self.variants.iter().any(|known| known.name == name) {
            return Err(Error::new(
                name.span(),
                format!("the variant `{name}` is given twice"),
            ));
        }
        input.parse::<Token![:]>()?;
        let mut variant = Variant {
            name,
            defines: Vec::new(),
            requires: Vec::new(),
        };
        mistakes.each(
            group(input, Delimiter::Brace, "{ REAL: \"float\" }")?,
            |input, mistakes| {
                if input
                    .fork()
                    .parse::<Ident>()
                    .is_ok_and(|word| word == "requires")
                {
                    input
                        .parse::<Ident>()
                        .and_then(|_| input.parse::<Token![:]>())?;
                    variant.requires.extend(extensions(input, mistakes)?);
                } else {
                    variant.defines.push(Axis::parse(input, mistakes)?);
                }
                Ok(())
            },
        );
        self.variants.push(variant);
        Ok(())
    }

    /// `[16, 16]`, or `kernel_name: [16, 16]`.
    fn local_size(&mut self, input: ParseStream<'_>) -> Result<LocalSize> {
        let kernel = if input.peek2(Token![:]) {
            Some(input.call(Ident::parse_any)?.unraw())
        } else {
            None
        };
        input.parse::<Option<Token![:]>>()?;
        let span = input.span();
        if !input.peek(token::Bracket) {
            return Err(Error::new(
                span,
                "each local size is a list of its own, as in `local_sizes: [[64], [16, 16]]`",
            ));
        }
        let number = |input: ParseStream<'_>| {
            let span = input.span();
            let number = input
                .parse::<LitInt>()
                .and_then(|number| number.base10_parse::<usize>())
                .ok()
                .filter(|number| *number > 0);
            number.ok_or_else(|| Error::new(span, "a local size is made of whole numbers from 1"))
        };
        let numbers = (|input: ParseStream<'_>| input.parse_terminated(number, Token![,]))
            .parse2(group(input, Delimiter::Bracket, "[16, 16]")?)?;
        if !(1..=3).contains(&numbers.len()) {
            return Err(Error::new(
                span,
                "a local size has one, two or three numbers",
            ));
        }
        let size = [0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(1));
        if size.into_iter().fold(1, usize::saturating_mul) > MAX_WORK_GROUP {
            return Err(Error::new(
                span,
                format!("a work-group can have at most {MAX_WORK_GROUP} items"),
            ));
        }
        self.sized_kernels.extend(kernel.clone());
        Ok(LocalSize {
            kernel: kernel.map(|name| name.to_string()),
            size,
        })
    }

    pub fn into_programs(mut self, module: &Ident) -> Result<Vec<ProgramSyntax>> {
        let mut mistakes = std::mem::take(&mut self.mistakes);
        let variants: Vec<Option<&Variant>> = if self.variants.is_empty() {
            vec![None]
        } else {
            self.variants.iter().map(Some).collect()
        };
        let programs = variants
            .into_iter()
            .filter_map(|variant| mistakes.note(self.program(module, variant)))
            .collect();
        mistakes.or(programs)
    }

    fn program(&self, module: &Ident, variant: Option<&Variant>) -> Result<ProgramSyntax> {
        let mut spec = self.spec.clone();
        spec.requires
            .extend(variant.iter().flat_map(|variant| variant.requires.clone()));
        let base: Vec<&Axis> = self
            .defines
            .iter()
            .chain(variant.iter().flat_map(|variant| &variant.defines))
            .collect();
        let too_many = || {
            let longest = base
                .iter()
                .max_by_key(|axis| axis.values.len())
                .map_or(module.span(), |axis| axis.span);
            Error::new(
                longest,
                format!(
                    "these defines make more than {MAX_COMBINATIONS} combinations; declare the usual ones, and leave the rest to run time"
                ),
            )
        };
        spec.combinations = combinations(base.iter().copied()).ok_or_else(too_many)?;
        let has = |axes: &[Axis], name: &str| axes.iter().any(|axis| axis.name() == name);
        let needed = |axis: &Axis| {
            self.sets.iter().all(|set| has(set, axis.name()))
                && !base.iter().any(|known| known.name() == axis.name())
        };
        if self.sets.first().is_some_and(|set| set.iter().any(needed)) {
            spec.incomplete = spec.combinations.len();
        }
        for set in &self.sets {
            let more: Vec<Defines> =
                combinations(base.iter().copied().chain(set)).ok_or_else(too_many)?;
            spec.combinations.extend(more);
            (spec.combinations.len() <= MAX_COMBINATIONS)
                .then_some(())
                .ok_or_else(too_many)?;
        }
        let variant = variant.map(|variant| variant.name.clone());
        Ok(ProgramSyntax {
            name: variant.as_ref().map_or_else(
                || module.to_string(),
                |variant| format!("{module}::{}", variant.unraw()),
            ),
            span: variant.as_ref().unwrap_or(module).span(),
            variant,
            spec,
            source_spans: self.source_spans.clone(),
            include_spans: self.include_spans.clone(),
            sized_kernels: self.sized_kernels.clone(),
        })
    }
}

fn source(input: ParseStream<'_>) -> Result<(Span, Source)> {
    let span = input.span();
    let wrong = |_| {
        Error::new(
            span,
            "expected a path in a string, `inline(\"…\")` or `out_dir(\"…\")`",
        )
    };
    if let Some(path) = input.parse::<Option<LitStr>>()? {
        return Ok((path.span(), Source::File(Location::Package(path.value()))));
    }
    let kind = input.parse::<Ident>().map_err(wrong)?;
    let argument = |input: ParseStream<'_>| {
        input
            .parse::<LitStr>()
            .and_then(|text| input.parse::<Option<Token![,]>>().map(|_| text))
    };
    let text = group(input, Delimiter::Parenthesis, "")
        .and_then(|tokens| argument.parse2(tokens))
        .map_err(wrong)?;
    match &*kind.to_string() {
        "inline" => Ok((text.span(), Source::Inline(text.value()))),
        "out_dir" => Ok((text.span(), Source::File(Location::OutDir(text.value())))),
        _ => Err(wrong(Error::new(span, ""))),
    }
}

fn device(input: ParseStream<'_>) -> Result<String> {
    let span = input.span();
    let name = input
        .parse::<LitStr>()
        .map(|name| name.value())
        .or_else(|_| input.parse::<Ident>().map(|name| name.to_string()));
    name.map(|name| name.to_lowercase()).map_err(|_| {
        Error::new(
            span,
            "expected `gpu`, `cpu`, `accelerator` or part of a vendor's name",
        )
    })
}

fn extensions(input: ParseStream<'_>, mistakes: &mut Mistakes) -> Result<Vec<String>> {
    mistakes.list(input, "[\"cl_khr_fp64\"]", |input, _| {
        let name: LitStr = input.parse()?;
        let is_extension = name.value().starts_with("cl")
            && name
                .value()
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_extension {
            Ok(name.value())
        } else {
            Err(Error::new(
                name.span(),
                "expected the name of one extension, such as `\"cl_khr_fp64\"`",
            ))
        }
    })
}
