clbake::cl_program! {
    mod p {
        sources: [inline("
            struct dense { int count; };
            struct gapped { char tag; int count; };
            struct around { struct gapped inner[2]; };
            union uneven { int whole; char part; };
            kernel void k(struct dense a, struct around b, union uneven c) {}
        ")],
        derive: [bytemuck::Pod, bytemuck::Zeroable],
    }
}

#[diagnostic::on_unimplemented(message = "`{Self}` is not `Pod`")]
trait IsPod {}
#[diagnostic::do_not_recommend]
impl<T: bytemuck::Pod> IsPod for T {}

fn main() {
    let _: &dyn IsPod = &p::Dense::default();
    let _: &dyn IsPod = &p::Gapped::default();
    let _: &dyn IsPod = &p::Around::default();
    let _: &dyn IsPod = &p::Uneven::default();
}
