//! A kernel object on one device, with what its launches need to know.

use super::binder::Demands;
use super::code_watch::CodeWatch;
use super::grid::Shape;
use super::oclgrind_reporter::OclgrindReporter;
use super::sizing::{Sizes, Sizing, items_in};
use super::unsetting::Unsetter;
use crate::declaration::EmbeddedProgram;
use crate::on_device::OnDevice;
use crate::program_text::ProgramText;
use crate::{Error, KernelInfo};
use cl3::kernel::{CL_KERNEL_LOCAL_MEM_SIZE, get_kernel_work_group_info};
use clbake_driver::{CodeFiles, Kernel};
use std::cell::OnceCell;

pub(super) struct Ready {
    pub kernel: Kernel,
    pub sizing: Sizing,
    pub demands: Demands,
    pub reporter: Option<Box<OclgrindReporter>>,
    pub unsetter: Option<Unsetter>,
    files: CodeFiles,
    watch: CodeWatch,
    declaration: &'static EmbeddedProgram,
    name: &'static str,
    /// Found out at the first launch that has no local size.
    ignores_group: OnceCell<Result<bool, Error>>,
}

impl Ready {
    pub fn new(
        loaded: &OnDevice,
        declaration: &'static EmbeddedProgram,
        info: &'static KernelInfo,
    ) -> Result<Self, Error> {
        let (kernel, files) = loaded.kernel(info.name)?;
        let target = &loaded.request.handle;
        let mut required = kernel.required_work_group(target.id());
        // A driver need not know of a binary what it knew of the source.
        if let Some(entry) = &loaded.entry
            && let Some(summary) = entry
                .header
                .kernels
                .iter()
                .find(|one| one.name == info.name)
        {
            required = summary.work_group;
        }
        let request = &loaded.request;
        let program_text = ProgramText {
            request,
            declaration,
        };
        let reported = kernel.max_work_group(target.id());
        let mut sizing = Sizing {
            required,
            declared: program_text.local_sizes(info.name),
            sure_items: reported,
            most_items: reported,
            most_per_axis: target.max_work_item_sizes(),
        };
        let mut declared = sizing.declared.iter().flatten();
        if required.is_none() && declared.any(|size| items_in(*size) > reported) {
            learn_true_limit(&mut sizing, loaded, info.name);
        }

        let own_bytes =
            get_kernel_work_group_info(kernel.raw(), target.id(), CL_KERNEL_LOCAL_MEM_SIZE);
        // A driver may count a byte or so of its own.
        let own_bytes = own_bytes.map(u64::from).ok().filter(|bytes| *bytes > 1);
        let demands = Demands {
            args: info.args,
            is_access_known: declaration
                .index_of(request.resolved.selected())
                .is_some_and(|index| !declaration.is_optional(index)),
            context: target.context.raw() as usize,
            local_elements: local_elements(loaded, info),
            own_local_bytes: own_bytes.unwrap_or(0),
            device_local_bytes: target.local_memory().unwrap_or(u64::MAX),
        };
        Ok(Self {
            kernel,
            sizing,
            demands,
            reporter: OclgrindReporter::new(loaded, info).map(Box::new),
            unsetter: request
                .quirks()
                .launches_hold_buffers
                .then(|| Unsetter::new(info.args, target.context.raw())),
            files,
            watch: CodeWatch::new(),
            declaration,
            name: info.name,
            ignores_group: OnceCell::new(),
        })
    }

    /// The driver may choose the local size only if that cannot change the result, or the caller says so.
    pub fn choose_sizes(&self, loaded: &OnDevice, grid: &Shape) -> Result<Sizes, Error> {
        let sizes = self.sizing.choose(grid)?;
        if sizes.local.is_some() || grid.takes_any_local || sizes.is_empty() {
            return Ok(sizes);
        }
        let ignores_group = self.ignores_group.get_or_init(|| {
            let (request, declaration) = (&loaded.request, self.declaration);
            ProgramText {
                request,
                declaration,
            }
            .ignores_group(self.name, &loaded.group_use)
        });
        let doubt = match ignores_group {
            Ok(true) => return Ok(sizes),
            Ok(false) => "it may use `local` memory, a barrier or a built-in about its work-group",
            Err(cause) => &cause.to_string(),
        };
        Err(Error::input(format!(
            "it needs a local size, since {doubt}: {}. If it is right at any size, call `any_local` on the grid",
            self.sizing.why_none(grid)
        )))
    }

    /// Puts the kernel's code back, if the driver is about to miss it.
    pub fn restore_code(
        &mut self,
        loaded: &OnDevice,
        grid: &Shape,
        sizes: &Sizes,
    ) -> Result<(), Error> {
        if self.files.is_empty() {
            return Ok(());
        }
        self.watch.before_launch(grid, sizes, || {
            if !self.files.are_in_place() {
                self.files = loaded.deliver(&loaded.built, self.name)?;
            }
            Ok(())
        })
    }
}

pub(super) fn learn_true_limit(sizing: &mut Sizing, loaded: &OnDevice, kernel: &str) {
    match loaded.true_group_limits().map(|limits| limits.get(kernel)) {
        None => {}
        Some(Some(&limit)) => (sizing.sure_items, sizing.most_items) = (limit, limit),
        // The driver refuses a launch beyond the limit.
        Some(None) => sizing.most_items = sizing.most_per_axis.iter().copied().fold(0, usize::max),
    }
}

fn local_elements(loaded: &OnDevice, info: &KernelInfo) -> Vec<(usize, usize)> {
    let mut sizes = Vec::new();
    if let Some((_, verdict)) = loaded.confirmed_types() {
        for element in &verdict.local_elements {
            if element.kernel == info.name {
                sizes.push((element.arg, element.bytes));
            }
        }
        return sizes;
    }
    // With no compiler to ask, these at least are known to take no more than 8 bytes.
    for (index, arg) in info.args.iter().enumerate() {
        if let Some("size_t*" | "ptrdiff_t*" | "intptr_t*" | "uintptr_t*") =
            arg.resolved_type.strip_prefix("local ")
        {
            sizes.push((index, 8));
        }
    }
    sizes
}
