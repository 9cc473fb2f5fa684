#include "otdist/version.hpp"

namespace otdist {

std::string_view version() { return OTDIST_VERSION; }

}  // namespace otdist
