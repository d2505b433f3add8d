#[doc = " Every kind of type and argument."]
#[allow(
    dead_code,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery)]
pub mod shapes {
    use clbake::__private as __clbake;
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_PRECOMPILE");
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_DEPENDENCIES");
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_RERUN");
    const _: &[&[u8]] = &[];
    static __DECLARATION : __clbake :: EmbeddedProgram = __clbake :: EmbeddedProgram { name : "shapes" , files : & [("<inline source 1>" , "<inline source 1>" , { "\nenum side { LEFT = -1, RIGHT };\ntypedef struct {\n    char tag;\n    // Of [all] parts.\n    int count;\n    float3 at; // In metres.\n} padded;\ntypedef union { int whole; uchar bytes[6]; } either;\nstruct __attribute__((packed)) tight { uchar kind; padded inner; either rest; };\n// Moves *everything*.\nkernel void move(global struct tight *in, enum side to /* <which> way */, float3 by, local int *room, global void *any) {}\n#ifdef cl_khr_fp16\nkernel void draw(write_only image2d_t out, sampler_t how) {}\n#endif\n\0" . as_bytes () })] , sources : & ["<inline source 1>"] , include_dirs : & [] , ignored : & [] , absent : :: core :: option :: Option :: None , tree_digest : * b"\xdd}\xf1j\xfa\xc7\xaff\xa3\xb8\xbb7\xe1\xd4\xd1HsU\xdfvD\x85vp\xf0\xb6\x1b]\xa1&-\xf3" , defines : & [] , options : & ["-cl-mad-enable"] , requires : & [] , local_sizes : & [("" , & ["64"]) , ("draw" , & ["8" , "8"])] , devices : & [] , vendors : & [] , digests : & [* b"b\\\x93;\xc6J9\xb7:X\xa1\x90\xdf\xf9\x14\xd1\x92R\xe8P\xb0\xfe@\x0bV\xe8\x99\xfefyi\xb5"] , combinations : & [__clbake :: Combination { vendor : "" , defines : & [] , requires : & [] , local_sizes : & [] , ignores_group : "ny" , has_exports : true , constants : & [] , is_stopped : false , has_dropped_out : false }] , incomplete : 0 , candidates : & [] , any_width : & [] , binaries : __clbake :: Binaries { entries : & [] , packs : & [] , inventory : b"\x8aclbake\n\x07\x01\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x000.2.0\r\x00\x00\x00\x00\x00\x00\x00clbake-macros\x06\x00\x00\x00\x00\x00\x00\x00shapes\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01A\x00\x00\x00\x00\x00\x00\x00the package\'s build.rs does not call `clbake_build::precompile()`\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00b\\\x93;\xc6J9\xb7:X\xa1\x90\xdf\xf9\x14\xd1\x92R\xe8P\xb0\xfe@\x0bV\xe8\x99\xfefyi\xb5\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x9f\xe0\x0f8\x00\x00\x00\x00" , why_none : "the package's build.rs does not call `clbake_build::precompile()`" , crashed_platforms : & [] , } , exports : & [] , constants : & [] , kernels : & [__clbake :: kernel ("move" , & [__clbake :: arg ("in" , "struct tight*" , "global" , "global struct tight (41 bytes, layout dfc2a7a6)*" , true) , __clbake :: arg ("to" , "enum side" , "private" , "enum side (values 04ee3c40)" , false) , __clbake :: arg ("by" , "float3" , "private" , "float3" , false) , __clbake :: arg ("room" , "int*" , "local" , "local int*" , false) , __clbake :: arg ("any" , "void*" , "global" , "global void*" , true)] , false , true) , __clbake :: kernel ("draw" , & [__clbake :: arg ("out" , "image2d_t" , "global" , "image2d_t" , true) , __clbake :: arg ("how" , "sampler_t" , "private" , "sampler_t" , false)] , true , true)] , typed : 0 , depends_on_device : true , } ;
    #[doc = "The program: call `load` on it."]
    pub const PROGRAM: __clbake::Recipe = unsafe { __clbake::recipe(&__DECLARATION) };
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_OUTPUT_34B6791300000000");
    macro_rules ! __cl_program_types { (Side { $ ($ import : tt) * } $ own : tt) => { $ ($ import) * } ; (Padded { $ ($ import : tt) * } $ own : tt) => { $ ($ import) * } ; (Either { $ ($ import : tt) * } $ own : tt) => { $ ($ import) * } ; (Tight { $ ($ import : tt) * } $ own : tt) => { $ ($ import) * } ; ($ other : ident $ import : tt { $ ($ own : tt) * }) => { $ ($ own) * } ; }
    pub(crate) use __cl_program_types;
    #[doc = "The C enum side\\.\n"]
    #[repr(transparent)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Side(pub i32);
    impl Side {
        #[doc = "-1"]
        pub const LEFT: Self = Self(-1);
        #[doc = "0"]
        pub const RIGHT: Self = Self(0);
    }
    unsafe impl __clbake::Plain for Side {
        const C_TYPE: u64 = 0xa986efabe88b7864;
    }
    #[doc = "The C type padded, with OpenCL's layout\\. Its default is all zeroes\\.\n"]
    #[repr(C, align(16))]
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Padded {
        #[doc = "At byte 0."]
        pub tag: i8,
        #[doc = "Of \\[all\\] parts\\.\n\nAt byte 4."]
        pub count: i32,
        #[doc = "Padding."]
        pub _padding: [u8; 8],
        #[doc = "In metres\\.\n\nAt byte 16."]
        pub at: [f32; 4],
    }
    impl ::core::default::Default for Padded {
        fn default() -> Self {
            __clbake::zeroed()
        }
    }
    const _: () = ::core::assert!(
        ::core::mem::size_of::<Padded>() == 32
            && ::core::mem::offset_of!(Padded, tag) == 0
            && ::core::mem::offset_of!(Padded, count) == 4
            && ::core::mem::offset_of!(Padded, at) == 16,
        "`Padded` is laid out otherwise on this target than in OpenCL"
    );
    unsafe impl __clbake::Plain for Padded {
        const C_TYPE: u64 = 0xa72da3a4580ce19a;
    }
    #[doc = "The C type either, with OpenCL's layout\\. Its default is all zeroes\\.\n"]
    #[repr(C)]
    #[derive(Clone, Copy)]
    pub union Either {
        #[doc = "At byte 0."]
        pub whole: i32,
        #[doc = "At byte 0."]
        pub bytes: [u8; 6],
    }
    impl ::core::default::Default for Either {
        fn default() -> Self {
            __clbake::zeroed()
        }
    }
    const _: () = ::core::assert!(
        ::core::mem::size_of::<Either>() == 8
            && ::core::mem::offset_of!(Either, whole) == 0
            && ::core::mem::offset_of!(Either, bytes) == 0,
        "`Either` is laid out otherwise on this target than in OpenCL"
    );
    unsafe impl __clbake::Plain for Either {
        const C_TYPE: u64 = 0xbf2b3b2128ae3624;
    }
    #[doc = "The C type tight, with OpenCL's layout\\. Its default is all zeroes\\.\n"]
    #[repr(C, packed)]
    #[derive(Clone, Copy)]
    pub struct Tight {
        #[doc = "At byte 0."]
        pub kind: u8,
        #[doc = "At byte 1."]
        pub inner: [u8; 32],
        #[doc = "At byte 33."]
        pub rest: Either,
    }
    impl ::core::default::Default for Tight {
        fn default() -> Self {
            __clbake::zeroed()
        }
    }
    const _: () = ::core::assert!(
        ::core::mem::size_of::<Tight>() == 41
            && ::core::mem::offset_of!(Tight, kind) == 0
            && ::core::mem::offset_of!(Tight, inner) == 1
            && ::core::mem::offset_of!(Tight, rest) == 33,
        "`Tight` is laid out otherwise on this target than in OpenCL"
    );
    unsafe impl __clbake::Plain for Tight {
        const C_TYPE: u64 = 0x513dccc0678d9766;
    }
    #[doc = "Moves \\*everything\\*\\.\n\n```c\nkernel void move(global struct tight *in, enum side to, float3 by, local int *room, global void *any)\n```"]
    pub struct MoveArgs<'a> {
        #[doc = "`global struct tight*`"]
        pub r#in: &'a dyn __clbake::Global<Tight>,
        #[doc = "\\<which\\> way\n\n`enum side`"]
        pub to: Side,
        #[doc = "`float3`"]
        pub by: [f32; 3],
        #[doc = "`local int*`"]
        pub room: __clbake::Local<i32>,
        #[doc = "`global void*`"]
        pub any: &'a dyn __clbake::Memory,
    }
    impl<'a> ::core::marker::Copy for MoveArgs<'a> {}
    impl<'a> ::core::clone::Clone for MoveArgs<'a> {
        #[inline]
        fn clone(&self) -> Self {
            *self
        }
    }
    impl __clbake::Arguments for MoveArgs<'static> {
        type Of<'a> = MoveArgs<'a>;
        #[inline]
        fn bind(_args: &Self::Of<'_>, _to: &mut __clbake::Binder) {
            _to.memory(_args.r#in);
            _to.value(&_args.to);
            _to.three(&_args.by);
            _to.local(&_args.room);
            _to.memory(_args.any);
        }
    }
    #[doc = "The kernel draw\\.\n\n```c\nkernel void draw(write_only image2d_t out, sampler_t how)\n```"]
    pub struct DrawArgs<'a> {
        #[doc = "`image2d_t`"]
        pub out: &'a dyn __clbake::AsImage,
        #[doc = "`sampler_t`"]
        pub how: &'a dyn __clbake::AsSampler,
    }
    impl<'a> ::core::marker::Copy for DrawArgs<'a> {}
    impl<'a> ::core::clone::Clone for DrawArgs<'a> {
        #[inline]
        fn clone(&self) -> Self {
            *self
        }
    }
    impl __clbake::Arguments for DrawArgs<'static> {
        type Of<'a> = DrawArgs<'a>;
        #[inline]
        fn bind(_args: &Self::Of<'_>, _to: &mut __clbake::Binder) {
            _to.image(_args.out);
            _to.sampler(_args.how);
        }
    }
    #[doc = "A typed launcher for each kernel. One that some devices or defines lack is an `Option`.\n"]
    pub struct Kernels {
        #[doc = "Moves \\*everything\\*\\.\n\n```c\nkernel void move(global struct tight *in, enum side to, float3 by, local int *room, global void *any)\n```"]
        pub r#move: __clbake::Launcher<MoveArgs<'static>>,
        #[doc = "The kernel draw\\.\n\n```c\nkernel void draw(write_only image2d_t out, sampler_t how)\n```"]
        pub draw: ::core::option::Option<__clbake::Launcher<DrawArgs<'static>>>,
    }
    impl Kernels {
        #[doc = " Refuses a program in which defines or the device changed a kernel's signature or an export."]
        #[inline]
        pub fn new(program: &__clbake::Program) -> ::core::result::Result<Self, __clbake::Error> {
            let _checked = __clbake::check(program, &__DECLARATION)?;
            ::core::result::Result::Ok(Self {
                r#move: _checked.required(0),
                draw: _checked.optional(1),
            })
        }
    }
}
#[doc = "An OpenCL program and its kernels."]
#[allow(
    dead_code,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery)]
mod reusing {
    #[doc = "The variant `reusing::only`."]
    pub mod only {
        use clbake::__private as __clbake;
        const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_PRECOMPILE");
        const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_DEPENDENCIES");
        const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_RERUN");
        const _: &[&[u8]] = &[];
        static __DECLARATION : __clbake :: EmbeddedProgram = __clbake :: EmbeddedProgram { name : "reusing::only" , files : & [("<inline source 1>" , "<inline source 1>" , { "#define GROUP (2 * N)\n#define G 9.8f\ntypedef int2 cell; struct key { cell at; };\nkernel void k(struct key one) {}\0" . as_bytes () })] , sources : & ["<inline source 1>"] , include_dirs : & [] , ignored : & [] , absent : :: core :: option :: Option :: None , tree_digest : * b"4\x03\xf5\xee\xdb\x85\x10\x80]\r\xec_!\x14\xb4\xa0\x80IT\xb0\x82\xe2\x11Y\x19r\xd4R\xa4\xa5\x83J" , defines : & [("N" , "4")] , options : & [] , requires : & [] , local_sizes : & [("" , & ["GROUP"])] , devices : & [] , vendors : & [] , digests : & [* b"\xbf\x9f\xd6~gx-\xd2\x18G\x83\xd8\xa2\xee+\xb4\xd4&\x8a\x9bD\xa9\t\x14~\xfe9$\xac0r\xaa" , * b"AQQA\x14\xc0F\xd7\xf4\xed\x03\xae\x84\xe4\to\xa9\xeb\xea|b\xf2x\xceYE\"^\xb9\x15\x03\x91" , * b"O\xf5\xc06``\xbc\x16\xd3M\x93\x8e\xa7n\xa4\x19\x97\x16)\xae\x8c\xf0\xb1<n\xcf\'\xbc\xd3\x15\x14\x80"] , combinations : & [__clbake :: Combination { vendor : "" , defines : & [] , requires : & [] , local_sizes : & [("" , [8 , 1 , 1])] , ignores_group : "y" , has_exports : true , constants : & [b"\x04\x08\x00\x00\x00\x00\x00\x00\x00"] , is_stopped : false , has_dropped_out : false } , __clbake :: Combination { vendor : "" , defines : & [("N" , "8")] , requires : & [] , local_sizes : & [("" , [16 , 1 , 1])] , ignores_group : "y" , has_exports : true , constants : & [b"\x04\x10\x00\x00\x00\x00\x00\x00\x00"] , is_stopped : false , has_dropped_out : false } , __clbake :: Combination { vendor : "" , defines : & [("N" , "2")] , requires : & ["cl_khr_fp64"] , local_sizes : & [("" , [4 , 1 , 1])] , ignores_group : "y" , has_exports : true , constants : & [b"\x04\x04\x00\x00\x00\x00\x00\x00\x00"] , is_stopped : false , has_dropped_out : false }] , incomplete : 0 , candidates : & [] , any_width : & [] , binaries : __clbake :: Binaries { entries : & [] , packs : & [] , inventory : b"\x8aclbake\n\x99\x01\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x000.2.0\r\x00\x00\x00\x00\x00\x00\x00clbake-macros\r\x00\x00\x00\x00\x00\x00\x00reusing::only\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01A\x00\x00\x00\x00\x00\x00\x00the package\'s build.rs does not call `clbake_build::precompile()`\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00N=4\xbf\x9f\xd6~gx-\xd2\x18G\x83\xd8\xa2\xee+\xb4\xd4&\x8a\x9bD\xa9\t\x14~\xfe9$\xac0r\xaa\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00N=8AQQA\x14\xc0F\xd7\xf4\xed\x03\xae\x84\xe4\to\xa9\xeb\xea|b\xf2x\xceYE\"^\xb9\x15\x03\x91\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00N=2O\xf5\xc06``\xbc\x16\xd3M\x93\x8e\xa7n\xa4\x19\x97\x16)\xae\x8c\xf0\xb1<n\xcf\'\xbc\xd3\x15\x14\x80\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xfd\x8fD\x84\x00\x00\x00\x00" , why_none : "the package's build.rs does not call `clbake_build::precompile()`" , crashed_platforms : & [] , } , exports : & [("G" , b"\x00\t\x00\x00\x00\xa0\x99\x99#@") , ("cell" , b"\x02\x03\x04\x02\x00\x00\x00\x00\x00\x00\x00")] , constants : & [("GROUP" , "int")] , kernels : & [__clbake :: kernel ("k" , & [__clbake :: arg ("one" , "struct key" , "private" , "struct key (8 bytes, layout 44bc6c23)" , false)] , false , true)] , typed : 0 , depends_on_device : false , } ;
        #[doc = "The program: call `load` on it.\n\nThese are its defines and their declared values. The first value is the default.\n\n- `N`: `4`, `8`, `2`"]
        pub const PROGRAM: __clbake::Recipe = unsafe { __clbake::recipe(&__DECLARATION) };
        const _: ::core::option::Option<&str> =
            ::core::option_env!("CLBAKE_OUTPUT_6566882200000000");
        #[allow(unused_imports)]
        use ::bytemuck::Zeroable as __derive_1;
        #[allow(unused_imports)]
        use serde::Serialize as __derive_2;
        macro_rules ! __cl_program_types { (Key { $ ($ import : tt) * } $ own : tt) => { $ ($ import) * } ; ($ other : ident $ import : tt { $ ($ own : tt) * }) => { $ ($ own) * } ; }
        #[allow(unused_imports)]
        use super::super::shapes::PROGRAM as _;
        pub(crate) use __cl_program_types;
        super::super::shapes::__cl_program_types! { Key { # [allow (unused_imports)] pub use super :: super :: shapes :: Key ; const _ : () = :: core :: assert ! (< Key as __clbake :: Plain > :: C_TYPE == 0xeb4de447d1988833 , "`Key` is another C type here than in the module of `types_from`; give both programs the same header, defines and `half`") ; } { # [doc = "The C type key, with OpenCL's layout\\. Its default is all zeroes\\.\n"] # [repr (C , align (8))] # [derive (Clone , Copy , Debug , PartialEq , Hash , __derive_2)] pub struct Key { # [doc = "At byte 0."] pub at : [i32 ; 2] , } impl :: core :: default :: Default for Key { fn default () -> Self { __clbake :: zeroed () } } const _ : () = :: core :: assert ! (:: core :: mem :: size_of ::< Key > () == 8 && :: core :: mem :: offset_of ! (Key , at) == 0 , "`Key` is laid out otherwise on this target than in OpenCL") ; unsafe impl __derive_1 for Key { } unsafe impl __clbake :: Plain for Key { const C_TYPE : u64 = 0xeb4de447d1988833 ; } } }
        #[doc = "The program's G\\.\n"]
        pub const G: f32 = 9.8;
        #[doc = "The program's cell\\.\n"]
        pub type Cell = [i32; 2];
        #[doc = "The kernel k\\.\n\n```c\nkernel void k(struct key one)\n```"]
        pub struct KArgs {
            #[doc = "`struct key`"]
            pub one: Key,
        }
        impl ::core::marker::Copy for KArgs {}
        impl ::core::clone::Clone for KArgs {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }
        impl __clbake::Arguments for KArgs {
            type Of<'a> = KArgs;
            #[inline]
            fn bind(_args: &Self::Of<'_>, _to: &mut __clbake::Binder) {
                _to.value(&_args.one);
            }
        }
        #[doc = " The values that the declared `constants` have in one loaded program."]
        #[derive(
            :: core :: clone :: Clone,
            :: core :: marker :: Copy,
            :: core :: fmt :: Debug,
            :: core :: cmp :: PartialEq,
        )]
        pub struct Constants {
            #[doc = "The program's GROUP\\.\n"]
            pub GROUP: i32,
        }
        impl Kernels {
            #[doc = " The values in the program that these kernels are of."]
            #[inline]
            pub fn constants(&self) -> Constants {
                self.__constants
            }
        }
        #[doc = "A typed launcher for each kernel. One that some devices or defines lack is an `Option`.\n"]
        pub struct Kernels {
            #[doc = "The kernel k\\.\n\n```c\nkernel void k(struct key one)\n```"]
            pub k: __clbake::Launcher<KArgs>,
            __constants: Constants,
        }
        impl Kernels {
            #[doc = " Refuses a program in which defines or the device changed a kernel's signature or an export."]
            #[inline]
            pub fn new(
                program: &__clbake::Program,
            ) -> ::core::result::Result<Self, __clbake::Error> {
                let _checked = __clbake::check(program, &__DECLARATION)?;
                ::core::result::Result::Ok(Self {
                    k: _checked.required(0),
                    __constants: Constants {
                        GROUP: _checked.integer(0) as i32,
                    },
                })
            }
        }
    }
}
#[doc = "An OpenCL program and its kernels."]
#[allow(
    dead_code,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery)]
mod tuned {
    use clbake::__private as __clbake;
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_PRECOMPILE");
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_DEPENDENCIES");
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_RERUN");
    const _: &[&[u8]] = &[];
    static __DECLARATION : __clbake :: EmbeddedProgram = __clbake :: EmbeddedProgram { name : "tuned" , files : & [("<inline source 1>" , "<inline source 1>" , { "kernel void k() {}\0" . as_bytes () })] , sources : & ["<inline source 1>"] , include_dirs : & [] , ignored : & [] , absent : :: core :: option :: Option :: None , tree_digest : * b"\x818\xb7=\xf0\r\x96\xbb*\x0cjx\xa8v\xd6\xc3\xcf\xdb\x0c\x16\x85\\Q\x06\xaeT\xbfG\x8f\xa8\xdd%" , defines : & [("EMPTY" , "") , ("TS" , "16")] , options : & [] , requires : & [] , local_sizes : & [] , devices : & [] , vendors : & [__clbake :: EmbeddedVendor { name : "amd" , defines : & [("TS" , "64") , ("WAVE" , "1")] , options : & [] , local_sizes : & [] , inherited : & [3 , 4] }] , digests : & [* b"\xe7r7@cn\xb5\xa6\x8c\x8d\x19\xba\xa1\xd2)\xa0\xf8\xa0\xb1j\x99\xd8\x03\xdf\xb8\xd2\xa2\x9dC\x01\xe89" , * b"PI]\xde\xc8\x98\x12\x19m\x97\xb9\xb6\x8c\xab\xe6%[}\xd3~0\x074\xe2\xee\x84\x02Vy}(\x1a" , * b"\x8f\xd4\xba\xad\x90\xa3\x8dt\xb7\'?\xe5\x105P_s}\xdf\xe2\x910\xb1<\x17s\x91`k-$;" , * b"R;L\xf2\x03\x98\x10\x02\n\xef\x1a\xea\x98?\x89\xb4\x07\x86\x04\x9c\xdd\x94c\x95u\xd6LM\xe7\xcd\xeb\xdb" , * b"\x13\x90\xb7O&M\xde\xa6\xdcRlmL!\xff\xc5\x9e+\xca\xdc\xde2\x8e\xeb\xbfS:\xdf#\xf0\xc5\x84"] , combinations : & [__clbake :: Combination { vendor : "" , defines : & [] , requires : & [] , local_sizes : & [] , ignores_group : "y" , has_exports : true , constants : & [] , is_stopped : false , has_dropped_out : false } , __clbake :: Combination { vendor : "" , defines : & [("TS" , "32")] , requires : & [] , local_sizes : & [] , ignores_group : "y" , has_exports : true , constants : & [] , is_stopped : false , has_dropped_out : false } , __clbake :: Combination { vendor : "amd" , defines : & [] , requires : & [] , local_sizes : & [] , ignores_group : "y" , has_exports : true , constants : & [] , is_stopped : false , has_dropped_out : false } , __clbake :: Combination { vendor : "amd" , defines : & [("TS" , "16")] , requires : & [] , local_sizes : & [] , ignores_group : "y" , has_exports : true , constants : & [] , is_stopped : false , has_dropped_out : false } , __clbake :: Combination { vendor : "amd" , defines : & [("TS" , "32")] , requires : & [] , local_sizes : & [] , ignores_group : "y" , has_exports : true , constants : & [] , is_stopped : false , has_dropped_out : false }] , incomplete : 0 , candidates : & [] , any_width : & [] , binaries : __clbake :: Binaries { entries : & [] , packs : & [] , inventory : b"\x8aclbake\n\xe1\x03\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x000.2.0\r\x00\x00\x00\x00\x00\x00\x00clbake-macros\x05\x00\x00\x00\x00\x00\x00\x00tuned\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01A\x00\x00\x00\x00\x00\x00\x00the package\'s build.rs does not call `clbake_build::precompile()`\x00\x00\x00\x00\x00\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00TS=16\xe7r7@cn\xb5\xa6\x8c\x8d\x19\xba\xa1\xd2)\xa0\xf8\xa0\xb1j\x99\xd8\x03\xdf\xb8\xd2\xa2\x9dC\x01\xe89\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x0b\x01\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00amd\x00\x00\x00\x00\x00\x00\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00\x00TS=32PI]\xde\xc8\x98\x12\x19m\x97\xb9\xb6\x8c\xab\xe6%[}\xd3~0\x074\xe2\xee\x84\x02Vy}(\x1a\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x0b\x01\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00amd\x00\x00\x00\x00\x00\x00\x00\x00\x00\x1d\x00\x00\x00\x00\x00\x00\x00TS=64, WAVE=1, amd\'s settings\x8f\xd4\xba\xad\x90\xa3\x8dt\xb7\'?\xe5\x105P_s}\xdf\xe2\x910\xb1<\x17s\x91`k-$;\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x0b\x02\x00\x00\x00\x00\x00\x00\x00\x06\x00\x00\x00\x00\x00\x00\x00nvidia\x05\x00\x00\x00\x00\x00\x00\x00intel\x00\x00\x00\x00\x00\x00\x00\x00\x00\x1d\x00\x00\x00\x00\x00\x00\x00TS=16, WAVE=1, amd\'s settingsR;L\xf2\x03\x98\x10\x02\n\xef\x1a\xea\x98?\x89\xb4\x07\x86\x04\x9c\xdd\x94c\x95u\xd6LM\xe7\xcd\xeb\xdb\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x10`\x00\x00\x00\x00\x00\x00\x00no entry is baked, and none was compiled; `cargo clbake bake` makes one if the target accepts it\x00\x00\x00\x00\x00\x00\x00\x00\x0b\x02\x00\x00\x00\x00\x00\x00\x00\x06\x00\x00\x00\x00\x00\x00\x00nvidia\x05\x00\x00\x00\x00\x00\x00\x00intel\x00\x00\x00\x00\x00\x00\x00\x00\x00\x1d\x00\x00\x00\x00\x00\x00\x00TS=32, WAVE=1, amd\'s settings\x13\x90\xb7O&M\xde\xa6\xdcRlmL!\xff\xc5\x9e+\xca\xdc\xde2\x8e\xeb\xbfS:\xdf#\xf0\xc5\x84\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x10`\x00\x00\x00\x00\x00\x00\x00no entry is baked, and none was compiled; `cargo clbake bake` makes one if the target accepts it\x00\x00\x00\x00\x00\x00\x00\x00\x0b\x02\x00\x00\x00\x00\x00\x00\x00\x06\x00\x00\x00\x00\x00\x00\x00nvidia\x05\x00\x00\x00\x00\x00\x00\x00intel\x00\x00\x00\x00\x00\x00\x00\x00\x00\xbb\xf9\xa9Z\x00\x00\x00\x00" , why_none : "the package's build.rs does not call `clbake_build::precompile()`" , crashed_platforms : & [] , } , exports : & [] , constants : & [] , kernels : & [__clbake :: kernel ("k" , & [] , false , true)] , typed : 0 , depends_on_device : false , } ;
    #[doc = "The program: call `load` on it.\n\nThese are its defines and their declared values. The first value is the default.\n\n- `EMPTY`: empty\n- `TS`: `16`, `32`\n  - on amd's devices: `64`, `16`, `32`\n- `WAVE`: not defined\n  - on amd's devices: `1`"]
    pub const PROGRAM: __clbake::Recipe = unsafe { __clbake::recipe(&__DECLARATION) };
    const _: ::core::option::Option<&str> = ::core::option_env!("CLBAKE_OUTPUT_F353414300000000");
    macro_rules ! __cl_program_types { ($ other : ident $ import : tt { $ ($ own : tt) * }) => { $ ($ own) * } ; }
    pub(crate) use __cl_program_types;
    #[doc = "The kernel k\\.\n\n```c\nkernel void k()\n```"]
    pub struct KArgs {}
    impl ::core::marker::Copy for KArgs {}
    impl ::core::clone::Clone for KArgs {
        #[inline]
        fn clone(&self) -> Self {
            *self
        }
    }
    impl __clbake::Arguments for KArgs {
        type Of<'a> = KArgs;
        #[inline]
        fn bind(_args: &Self::Of<'_>, _to: &mut __clbake::Binder) {}
    }
    #[doc = "A typed launcher for each kernel. One that some devices or defines lack is an `Option`.\n"]
    pub struct Kernels {
        #[doc = "The kernel k\\.\n\n```c\nkernel void k()\n```"]
        pub k: __clbake::Launcher<KArgs>,
    }
    impl Kernels {
        #[doc = " Refuses a program in which defines or the device changed a kernel's signature or an export."]
        #[inline]
        pub fn new(program: &__clbake::Program) -> ::core::result::Result<Self, __clbake::Error> {
            let _checked = __clbake::check(program, &__DECLARATION)?;
            ::core::result::Result::Ok(Self {
                k: _checked.required(0),
            })
        }
    }
}
