#include "toolchains/known_libraries.h"

#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

constexpr std::array kLibraries{
    KnownLibrary{"MPI", "mpi mpi_* mpich* mpifort* mpicxx fmpich open-rte open-pal",
                 "MPI_[A-Z]* PMPI_* mpi_*_ pmpi_*_ ompi_* __mpi_*_MOD_* _ZN3MPI* _ZNK3MPI*",
                 "*[Mm][Pp][Ii]* opal_* orte_*", ""},
    KnownLibrary{"BLAS",
                 "blas blas_* cblas lapack* openblas* mkl* sci_* flexiblas* blis* essl* nvpl_* scalapack*",
                 "cblas_* i[sdcz]amax_ [sdcz]axpy_ [sdcz]copy_ [sdcz]scal_ [sdcz]swap_ [sd]dot_ [cz]dot[cu]_ "
                 "[sd]nrm2_ [sd]asum_ [sdcz]gem[mv]_ [sd]ger_ [sdcz]symm_ [sd]symv_ [sdcz]syrk_ [cz]her[k2]_ "
                 "[cz]hem[mv]_ [sdcz]tr[ms][mv]_",
                 "", "-lblas"},
    KnownLibrary{
        "LAPACK", "lapack* openblas* mkl* sci_* flexiblas* essl* nvpl_* scalapack* blas blas_*",
        "LAPACKE_* [sdcz][gps][ebtoy]sv_ [sdcz][gp][ebo]tr[fis]_ [sdcz][gsh][ey]ev_ [sdcz][sh][ye]ev[drx]_ "
        "[sdcz][sh][ye]gv_ [sdcz]ges[vd]d_ [sdcz]geqrf_ [sdcz]gels_ [sd]lamch_",
        "[sdczilpx]??_ [sdczilpx]???_ [sdczilpx]????_ [sdczilpx]?????_ [sdczilpx]??????_ [sdcz]???? "
        "[sdcz]????? *_64_ [sdcz]??[mt]*_batch* [SDCZILX]* *blacs* *blas* *lapack* mkl* MKL* Dfti* dfti_* "
        "v[sdczm][A-Zl]* pardiso* *fftw* numroc_ descinit_ bli_* goto*",
        "-llapack"},
    KnownLibrary{"HDF5", "hdf5*", "H5[A-Z]*[a-z]* H5open H5check_version __h5*_MOD_* _ZN2H5*",
                 "H5[A-Z_][A-Z_]* H5[A-Z]_* H5[a-z]* h5* _h5* _ZNK2H5* _ZT[VIS]N2H5*", ""},
    KnownLibrary{"netCDF", "netcdf* pnetcdf",
                 "nc_open nc_create nc_close nc_put_* nc_get_* nc_def_* nc_inq* nf_*_ __netcdf_MOD_*",
                 "nc* nf* NC* *netcdf* *netCDF*", ""},
    KnownLibrary{"FFTW", "fftw3*", "fftw_* fftwf_* dfftw_* sfftw_*", "*fftw*", "-lfftw3"},
};

/// What only NVHPC's own libraries can define.
bool is_compilers_own(std::string_view symbol, const Runtime* owner) {
  return owner != nullptr && owner->supplier == Supplier::own_driver &&
         (matches(owner->symbols, symbol) || owner->id == runtime_ids::nvhpc_cuda_fortran);
}

}  // namespace

const KnownLibrary* known_library_of(std::string_view symbol) {
  const auto* found =
      find_if(kLibraries, [&](const KnownLibrary& row) { return matches(row.calls, symbol); });
  return found == kLibraries.end() ? nullptr : found;
}

bool is_second_choice(std::string_view path) {
  return matches("mkl_*ilp64 mkl_gf_lp64 mkl_intel_lp64 mkl_*_thread", library_stem(path));
}

const KnownLibrary& mpi_library() { return kLibraries.front(); }

bool may_define(std::string_view name, std::string_view symbol, bool by_nvhpc) {
  const std::string_view stem = library_stem(name);
  const Runtime* owner = runtime_of(symbol, by_nvhpc);
  if (owner != nullptr && is_library_of(*owner, name)) return true;
  // NVHPC's runtimes call into each other, and have moved between its libraries.
  const auto is_nvhpc = [&](const Runtime& row) {
    return row.supplier == Supplier::own_driver && is_library_of(row, name);
  };
  if (any_of(all_runtimes(), is_nvhpc) || matches("acc* pg* nvhpc* cudadevice", stem)) return true;
  if (is_compilers_own(symbol, owner)) return false;
  bool is_known = false;
  for (const KnownLibrary& row : kLibraries) {
    if (!matches(row.libraries, stem)) continue;
    if (matches(row.calls, symbol) || matches(row.other_symbols, symbol)) return true;
    is_known = true;
  }
  if (is_known) return false;
  // A device link may lie in an archive of the user's.
  if (symbol.starts_with("__cudaRegisterLinkedBinary")) return !is_compiler_library(name);
  // Those of the toolkit and of OpenMP keep to their prefixes.
  if (is_compiler_library(name) && !is_system_library(name))
    return owner != nullptr || matches(
                                   "__cu* __nv* _Fortran* cu[A-Z]* cuda[A-Z]* cublas* cufft* curand* "
                                   "cusolver* cusparse* __hip* hip* roc* nvtx* omp* kmp* acc_* numa*",
                                   symbol);
  return true;
}

}  // namespace accdoctor
