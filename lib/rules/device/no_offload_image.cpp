#include "formats/elf/gcc_sections.h"
#include "rules/device/shared.h"
#include "rules/rules.h"
#include "toolchains/gnu/gnu.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

constexpr std::string_view kPreventingOptions =
    "-foffload=disable -foffload=amdgcn* -fuse-ld=lld -fuse-ld=mold -fno-lto -fno-use-linker-plugin";

bool has_entries(const Binary& file, std::string_view tables) {
  return file.find_section([&](const Section& section) {
    return matches(tables, section.name) && !section.data.empty();
  }) != nullptr;
}

bool lacks_gcc_image(const Link& link, const Binary& file) {
  if (contains(link.with_dead_regions, &file)) return false;
  // --gc-sections can remove the table.
  if (!has_entries(file, ".gnu.offload_funcs") && !file.imports("GOACC_parallel*")) return false;
  if (!file.is_linked()) return !has_gcc_offload(file) || (link.plan.derived && !gcc_plan(link.plan).offload);
  return !has_linked_gcc_image(file);
}

Fix gcc_fix(const Diagnosis& diagnosis, const Binary& file) {
  if (file.is_linked()) {
    return {.description =
                "rebuild with -fopenacc or -fopenmp and GNU ld, without -foffload=disable or -fno-lto"};
  }
  if (!has_gcc_offload(file)) {
    return {.kind = FixKind::compile,
            .description = "compile it with a GCC that has the nvptx offload compiler"};
  }
  if (std::optional<Fix> fix = take_off_link(diagnosis.link, kPreventingOptions)) return *fix;
  return {.kind = FixKind::environment,
          .description =
              "link with GNU ld and a GCC that has the nvptx offload compiler (Debian: gcc-offload-nvptx)",
          .confidence = Confidence::documented};
}

/// Whether -acc or -cuda serves in its place is not known.
void note_openmp_without_its_flag(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (!is_by_nvhpc(link.plan) || nvhpc_mode(link.plan).openmp_gpu) return;
  const auto object = find_if(link.objects, [](const Binary* file) {
    return file->imports("__hxRegisterKernels") && has_rdc(*file);
  });
  if (object == link.objects.end()) return;
  diagnosis.findings.push_back(
      {.severity = Severity::note,
       .message = says("has OpenMP regions for the GPU, and the link lacks -mp=gpu"),
       .details = {"They may stay on the host."},
       .files = {(*object)->name()},
       .fixes = {{.description = "add -mp=gpu to the link", .confidence = Confidence::documented}},
       .bearing = Bearing::doubt});
}

/// `is_unmeant`: nothing in the build says that it is for the host.
Finding start_finding(const Link& link, const Files& files, bool is_unmeant) {
  Finding finding{.fails_at = Stage::run,
                  .message = says("has offload regions, but no GPU code for them"),
                  .files = names_of(files)};
  if (contains(link.libraries, files.front())) finding.severity = Severity::warning;
  if (!link.targets.gpus.empty() || link.targets.wants_gpu) return finding;
  finding.severity = is_unmeant ? Severity::warning : Severity::note;
  finding.details.emplace_back(
      is_unmeant ? "The objects were compiled for a GPU, and the link loses that code."
                 : "That is fine for a build that is meant for the host; --gpu makes it a fault.");
  return finding;
}

void no_offload_image(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (link.output_kind == OutputKind::partial) return;
  note_openmp_without_its_flag(diagnosis);
  Files open = link.loaded();
  const auto gcc_cause = [&](const Binary* file) {
    return lacks_gcc_image(link, *file)
               ? std::optional(std::pair(file->is_linked() ? file : nullptr, has_gcc_offload(*file)))
               : std::nullopt;
  };
  for (const auto& group : take_groups(open, gcc_cause)) {
    Finding finding =
        start_finding(link, group.symptoms,
                      gcc_plan(link.plan).loses_offload && has_gcc_offload(*group.symptoms.front()) &&
                          !group.symptoms.front()->is_linked());
    finding.details.emplace_back(
        "GCC compiles the regions for the GPU during the link, and only through the plugin of GNU ld or "
        "gold. On a GPU, libgomp stops with \"target function wasn't mapped\", or runs them on the host.");
    finding.fixes.push_back(gcc_fix(diagnosis, *group.symptoms.front()));
    diagnosis.findings.push_back(std::move(finding));
  }
  for (const std::vector<LostKernels>& lost : lost_kernel_groups(link, true)) {
    Finding finding = start_finding(link, files_of(lost), true);
    explain_lost_kernels(link, lost, finding);
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace

void require_offload_image(Finding& finding, bool is_of_library) {
  if (finding.bearing == Bearing::doubt || finding.details.empty()) return;
  finding.severity = is_of_library ? Severity::warning : Severity::error;
  finding.fails_at = Stage::run;
  // The reason for the lower severity.
  finding.details.erase(finding.details.begin());
}

const Rule kNoOffloadImage{.id = "no-offload-image",
                           .from_files = no_offload_image,
                           .refuted_by = Observation::regions_run,
                           .leaves_gpu_no_image = true,
                           .shows_in_one_object = true};

}  // namespace accdoctor
