#include "harness/sandbox.h"

namespace accdoctor {
namespace {

/// Open MPI is real. MPICH's objects are replicas, with its number for MPI_COMM_WORLD.
class Mpi : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    write("open.c",
          "#include <mpi.h>\nint main(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return "
          "MPI_Finalize(); }\n");
    write("other.c",
          "int MPI_Init(int*, char***), MPI_Barrier(int);\nint main(void) { MPI_Init(0, 0); return "
          "MPI_Barrier(0x44000000); }\n");
    write("plain.f90", "use mpi\ncall MPI_Init(i)\ncall MPI_Finalize(i)\nend\n");
    run("mpicc -c open.c; gcc -c other.c; mpif90 -c plain.f90");
  }
};

TEST_F(Mpi, TheWrapperComesBeforeItsLibraries) {
  for (const auto& [link, repair] :
       {std::pair{"gcc open.o", "mpicc open.o"},
        {"gfortran plain.o", "mpif90 plain.o"},
        {"gcc -fuse-ld=mold open.o -fno-plt", "mpicc -fuse-ld=mold open.o -fno-plt"},
        {"gfortran plain.o -lmpi", "mpif90 plain.o"}}) {
    EXPECT_THAT(link_commands(check(std::string("-- ") + link)), testing::ElementsAre(repair));
    run(repair);
  }
}

TEST_F(Mpi, AnotherCompilerGetsTheWrappersLibraries) {
  const Words commands = link_commands(check("-- clang-19 open.o -o app"));
  ASSERT_THAT(commands, testing::ElementsAre(testing::StartsWith("clang-19 open.o")));
  run(commands.front());
  EXPECT_EQ(load_errors("app"), "");
}

TEST_F(Mpi, AnotherFamilyIsNeverProposed) {
  const Json report = confirm("-- gcc other.o");
  EXPECT_THAT(report.at("findings").at(0).at("message"), HasSubstr("MPICH"));
  EXPECT_THAT(link_commands(report), testing::IsEmpty());
  EXPECT_EQ(shell("accdoctor link-line other.o").status, 1);
}

TEST_F(Mpi, FamiliesThatMeetAreNamed) {
  run("mpicc other.o -o app; ! ./app 2>log");
  for (const char* subject : {"-- mpicc other.o", "app"})
    EXPECT_EQ(loud_rules(confirm(subject)), "mpi-mismatch") << subject;
  EXPECT_EQ(loud_rules(confirm("-- mpicc open.o")), "");
}

TEST_F(Mpi, ANumberThatOnlyLooksLikeAHandleShowsNoFamily) {
  run("compile main.c 'int MPI_Finalize(void); void scale(float); int main(void) { scale(512); return "
      "MPI_Finalize(); }'; "
      "compile scale.c 'void scale(float by) {}'");
  EXPECT_EQ(loud_rules(confirm("-- mpicc main.o scale.o")), "");
}

TEST_F(Mpi, ASerialBuildKeepsItsOwnStubs) {
  run("compile main.c 'int MPI_Finalize(void); int main(void) { return MPI_Finalize(); }'; rm open.o "
      "other.o; "
      "compile stubs.c 'int MPI_Finalize(void) { return 0; }'");
  EXPECT_THAT(link_commands(check("-- gcc main.o")), testing::ElementsAre("gcc stubs.o main.o"));
}

}  // namespace

}  // namespace accdoctor
