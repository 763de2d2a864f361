#include "abi/relation.h"

#include <gtest/gtest.h>

namespace accdoctor {
namespace {

Relation between(std::string_view wanted, std::string_view defined) {
  return relate(parse_symbol_name(wanted), parse_symbol_name(defined, {"mesh", "mesh_io"}));
}

TEST(Names, ModuleManglings) {
  using Modules = std::set<std::string_view>;
  for (const char* symbol :
       {"__mesh_io_MOD_read_all", "_QMmesh_ioPread_all", "mesh_io_read_all_", "mesh_io_mp_read_all_"}) {
    const SymbolName name =
        parse_symbol_name(symbol, matches("*_mp_*", symbol) ? Modules{} : Modules{"mesh", "mesh_io"});
    EXPECT_EQ(name.scope, "mesh_io") << symbol;
    EXPECT_EQ(name.base, "read_all") << symbol;
  }
  EXPECT_FALSE(parse_symbol_name("mesh_io_read_all_").in_module());
}

TEST(Names, Relations) {
  EXPECT_EQ(between("_Z4dampf", "damp"), Relation::caller_lacks_extern_c);
  EXPECT_EQ(between("damp", "_Z4dampf"), Relation::definition_lacks_extern_c);
  EXPECT_EQ(between("_Z4dampf", "_Z4dampd"), Relation::signature);
  EXPECT_EQ(between("_Z4dampf", "_ZN4mesh4dampEf"), Relation::scope);
  EXPECT_EQ(between("_ZN1a4dampEf", "_ZN1b4dampEf"), Relation::unrelated);
  EXPECT_EQ(between("_Z4namev", "_Z4nameB5cxx11v"), Relation::string_abi);
  EXPECT_EQ(between("Damp", "mesh_damp_"), Relation::fortran_convention);
  EXPECT_EQ(between("mesh_damp_", "_QMmeshPdamp"), Relation::module_mangling);
  EXPECT_EQ(between("__grid_MOD_damp", "__mesh_MOD_damp"), Relation::unrelated);
}

TEST(Names, ShortNamesAreNotNearEverything) {
  EXPECT_TRUE(is_near_spelling("advance", "advence"));
  EXPECT_FALSE(is_near_spelling("advance", "enhance"));
  EXPECT_FALSE(is_near_spelling("sum", "sun"));
}

}  // namespace
}  // namespace accdoctor
