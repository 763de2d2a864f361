#pragma once

#include "toolchains/resolution.h"
#include "findings/finding.h"

namespace accdoctor {

/// Runs every rule on a resolved link. Errors come first, then warnings, then notes.
Report diagnose(const Link& link);

Words rule_ids();

class Diagnosis;

// Each rule has a file of its name, and a page in docs/rules. library-not-found and hidden-symbol have a
// second function, for the part that is certain and so runs early.
void arch_mismatch(Diagnosis& diagnosis);
void bad_layout(Diagnosis& diagnosis);
void bind_c_kernel_name(Diagnosis& diagnosis);
void callee_in_shared_object(Diagnosis& diagnosis);
void callee_not_rdc(Diagnosis& diagnosis);
void cxx_name_mismatch(Diagnosis& diagnosis);
void device_declaration_mismatch(Diagnosis& diagnosis);
void duplicate_device_link(Diagnosis& diagnosis);
void duplicate_device_symbol(Diagnosis& diagnosis);
void duplicate_symbol(Diagnosis& diagnosis);
void fortran_name_mismatch(Diagnosis& diagnosis);
void hidden_symbol(Diagnosis& diagnosis);
void library_not_found(Diagnosis& diagnosis);
void library_lacks_version(Diagnosis& diagnosis);
void link_order(Diagnosis& diagnosis);
void lto_mismatch(Diagnosis& diagnosis);
void mangled_device_symbol(Diagnosis& diagnosis);
void missing_cuda_init(Diagnosis& diagnosis);
void missing_device_link(Diagnosis& diagnosis);
void missing_library(Diagnosis& diagnosis);
void missing_runtime(Diagnosis& diagnosis);
void mixed_runtimes(Diagnosis& diagnosis);
void mpi_mismatch(Diagnosis& diagnosis);
void no_code_for_gpu(Diagnosis& diagnosis);
void no_device_version(Diagnosis& diagnosis);
void no_offload_image(Diagnosis& diagnosis);
void not_checked(Diagnosis& diagnosis);
void not_pic(Diagnosis& diagnosis);
void ptx_too_new(Diagnosis& diagnosis);
void rdc_in_shared_object(Diagnosis& diagnosis);
void refused_option(Diagnosis& diagnosis);
void static_link(Diagnosis& diagnosis);
void symbol_not_exported(Diagnosis& diagnosis);
void thread_local_mismatch(Diagnosis& diagnosis);
void toolkit_mismatch(Diagnosis& diagnosis);
void undefined_device_symbol(Diagnosis& diagnosis);
void undefined_symbol(Diagnosis& diagnosis);
void version_script_mismatch(Diagnosis& diagnosis);

}  // namespace accdoctor
