//! Constant expressions that hold if a compiler sees a type as it was read.

use crate::signatures::reader::Reading;
use crate::{Aggregate, Scalar, Type};
use std::collections::HashSet;

/// What the conditions use. A function that is only declared makes no code.
pub const PRELUDE: &str = "\
#ifdef __cplusplus
template <class clbake_t> struct clbake_of { typedef clbake_t clbake_type; };
template <class clbake_t> clbake_of<clbake_t> clbake_value(clbake_t);
#define CLBAKE_IS(e, T) __is_same(decltype(clbake_value(e))::clbake_type, T)
#define CLBAKE_IS_HALF(e) __is_floating_point(__typeof__(e))
#define CLBAKE_IS_ENUM(e) __is_enum(decltype(clbake_value(e))::clbake_type)
#define CLBAKE_MEMBER(e, name) decltype(clbake_value(e))::clbake_type::name
#else
#define CLBAKE_IS(e, T) __builtin_types_compatible_p(__typeof__(e), T)
#define CLBAKE_IS_HALF(e) CLBAKE_IS(e, half)
#define CLBAKE_IS_ENUM(e) (CLBAKE_IS(e, int) || CLBAKE_IS(e, unsigned))
#define CLBAKE_MEMBER(e, name) name
#endif
char clbake_in_global(__global const volatile void *);
char clbake_in_constant(__constant const volatile void *);
char clbake_in_local(__local const volatile void *);
";

/// How users know a type: with no hash in it.
pub fn described(reading: &Reading, ty: &Type) -> String {
    match ty {
        Type::Array(element, length) => {
            let mut text = described(reading, element);
            text.insert_str(text.find('[').unwrap_or(text.len()), &format!("[{length}]"));
            text
        }
        Type::Pointer(space, target) => format!("{} {}*", space.name(), described(reading, target)),
        Type::Aggregate(key) => {
            let aggregate = &reading.signatures.aggregates[key];
            format!("{} {}", aggregate.keyword(), aggregate.name)
        }
        Type::Enumeration(key) => format!("enum {}", reading.signatures.enumerations[key].name),
        _ => ty.to_string(),
    }
}

/// That `value` has the type `ty`, as far as that goes without looking inside a struct. `None` if
/// its layout is unknown. `built_in` is the name that the program gave the scalar in it.
pub fn has_type(reading: &Reading, value: &str, ty: &Type, built_in: &str) -> Option<String> {
    let (size, _) = reading.signatures.layout(ty)?;
    let kind = match ty {
        Type::Array(element, _) => has_type(reading, &format!("{value}[0]"), element, built_in)?,
        Type::Scalar(_) if built_in.starts_with("atomic_") => {
            format!("CLBAKE_IS({value}, {built_in})")
        }
        Type::Scalar(scalar) => is_scalar(value, *scalar),
        Type::Vector(Scalar::Char, _) | Type::Vector(_, 1 | 5..=7 | 9..=15) => {
            has_type(reading, &format!("{value}.s0"), &lane(ty), "")?
        }
        Type::Vector(..) | Type::Bool => format!("CLBAKE_IS({value}, {ty})"),
        Type::Enumeration(_) => format!("CLBAKE_IS_ENUM({value})"),
        _ => return Some(format!("sizeof({value}) == {size}")),
    };
    Some(format!("sizeof({value}) == {size} && {kind}"))
}

fn lane(vector: &Type) -> Type {
    match vector {
        Type::Vector(scalar, _) => Type::Scalar(*scalar),
        other => other.clone(),
    }
}

fn is_scalar(value: &str, scalar: Scalar) -> String {
    let is = |name: &str| format!("CLBAKE_IS({value}, {name})");
    match scalar {
        Scalar::Char => format!("({} || {})", is("char"), is("signed char")),
        // C++ would have to load it, which takes an extension.
        Scalar::Half => format!("CLBAKE_IS_HALF({value})"),
        _ => is(scalar.name()),
    }
}

/// A condition, and what is wrong if it fails.
pub struct Statement {
    pub condition: String,
    pub complaint: String,
    /// Whether it is about where things lie, and not about what they are.
    pub is_about_layout: bool,
}

pub enum Line {
    /// Names a type for the lines after it.
    Typedef(String),
    Statement(Statement),
}

/// Walks from one struct or enum through all that it holds.
pub struct TypeWalk<'r> {
    reading: &'r Reading,
    /// Starts the names of the walk's typedefs.
    prefix: String,
    /// Each field is entered once, however many paths lead to its struct.
    entered: HashSet<(&'r str, usize)>,
    enumerations: HashSet<&'r str>,
    pub lines: Vec<Line>,
}

impl<'r> TypeWalk<'r> {
    pub fn new(reading: &'r Reading, prefix: String) -> Self {
        Self {
            reading,
            prefix,
            entered: HashSet::new(),
            enumerations: HashSet::new(),
            lines: Vec::new(),
        }
    }

    fn state(&mut self, condition: String, complaint: String, is_about_layout: bool) {
        self.lines.push(Line::Statement(Statement {
            condition,
            complaint,
            is_about_layout,
        }));
    }

    /// Inner things come first: the first complaint is then the cause of the others.
    pub fn enter(&mut self, value: &str, ty: &'r Type) {
        match ty {
            Type::Aggregate(key) => self.aggregate(value, key),
            Type::Enumeration(key) if self.enumerations.insert(key) => {
                let enumeration = &self.reading.signatures.enumerations[key];
                for (name, number) in &enumeration.values {
                    self.state(
                        format!(
                            "(unsigned)CLBAKE_MEMBER({value}, {name}) == {}u",
                            *number as u32
                        ),
                        format!("`{name}` of `enum {}` is not {number}", enumeration.name),
                        false,
                    );
                }
            }
            _ => {}
        }
    }

    fn aggregate(&mut self, value: &str, key: &'r str) {
        let aggregate = &self.reading.signatures.aggregates[key];
        let alias = format!("{}_{}", self.prefix, self.lines.len());
        self.lines.push(Line::Typedef(format!(
            "typedef __typeof__({value}) {alias};"
        )));
        self.fields(&alias, aggregate, key, 0);
        let name = format!("`{} {}`", aggregate.keyword(), aggregate.name);
        self.state(
            format!("sizeof({alias}) == {}", aggregate.size),
            format!("{name} does not take {} bytes", aggregate.size),
            true,
        );
        // A typedef on the way here shows its own alignment.
        let mut is_aligned = format!("__alignof__({alias}) == {}", aggregate.align);
        for align in self
            .reading
            .wording
            .realigned
            .get(key)
            .into_iter()
            .flatten()
        {
            is_aligned += &format!(" || __alignof__({alias}) == {align}");
        }
        let complaint = format!("{name} is not aligned to {} bytes", aggregate.align);
        self.state(is_aligned, complaint, true);
    }

    /// The fields of the struct `key`, which is `owner` or an anonymous member at `start` in it.
    fn fields(&mut self, alias: &str, owner: &Aggregate, key: &'r str, start: u64) {
        let reading = self.reading;
        for (index, field) in reading.signatures.aggregates[key].fields.iter().enumerate() {
            let offset = start + field.offset;
            if field.name.is_empty() {
                if let Type::Aggregate(inner) = &field.ty {
                    self.fields(alias, owner, inner, offset);
                }
                continue;
            }
            let name = format!(
                "the field `{}` of `{} {}`",
                field.name,
                owner.keyword(),
                owner.name
            );
            let value = format!("(({alias} *)0)->{}", field.name);
            let (innermost, depth) = field.ty.innermost();
            if self.entered.insert((key, index)) {
                self.enter(&format!("{value}{}", "[0]".repeat(depth)), innermost);
            }
            let atomic = reading
                .wording
                .atomic_fields
                .get(&(key.into(), field.name.clone()));
            let built_in = atomic.map_or("", String::as_str);
            if let Some(condition) = has_type(reading, &value, &field.ty, built_in) {
                let complaint = format!("{name} is not a `{}`", described(reading, &field.ty));
                self.state(condition, complaint, false);
            }
            self.state(
                format!("__builtin_offsetof({alias}, {}) == {offset}", field.name),
                format!("{name} is not at byte {offset}"),
                true,
            );
        }
    }
}
