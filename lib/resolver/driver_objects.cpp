#include "resolver/driver_objects.h"

#include <algorithm>

#include <llvm/BinaryFormat/ELF.h>

#include "toolchains/cuda/nvlink.h"

namespace accdoctor {

const Binary& assumed_start_up_object(const Link& link, FileStore& store) {
  // The nvfortran that is built on Flang puts main into the user's object.
  const bool fortran_main =
      link.plan.nvhpc && link.plan.nvhpc->fortran_main &&
      std::ranges::none_of(link.inputs, [](const Input& input) { return input.file->defines("_QQmain"); });
  Binary object{
      .path = fortran_main ? "f90main.o" : "crt1.o", .kind = FileKind::object, .machine = link.machine};
  for (const char* name :
       {"_start", "_init", "_fini", "__dso_handle", "__TMC_END__", "_IO_stdin_used", "data_start"}) {
    object.symbols.push_back(
        {.name = name, .binding = Binding::weak, .other = llvm::ELF::STV_HIDDEN, .defined = true});
  }
  if (link.output_kind == OutputKind::executable)
    object.symbols.push_back({.name = "main", .defined = fortran_main});
  if (fortran_main) object.symbols.push_back({.name = "MAIN_"});
  return store.adopt(std::move(object));
}

const Binary& nvhpc_device_link_object(const Link& link, FileStore& store) {
  Binary object{.path = "NVHPC's device link", .kind = FileKind::object, .machine = link.machine};
  // With -cuda it registers nvcc's modules as well.
  if (link.plan.nvhpc && link.plan.nvhpc->cuda && !link.device_links.empty() &&
      link.device_links.front().linker == DeviceLinker::nvhpc) {
    object = device_link_object(link.device_links.front(), object.path, link.machine, store);
  }
  for (const std::string& name : split(kNvhpcDeviceLinkSymbols, ' ')) {
    object.symbols.push_back({.name = store.intern(name), .binding = Binding::weak, .defined = true});
  }
  return store.adopt(std::move(object));
}

}  // namespace accdoctor
