#pragma once

// The whole library but <otdist/mpi.hpp>, which only callers with a communicator need.
#include "otdist/communicator.hpp"
#include "otdist/comparison.hpp"
#include "otdist/context.hpp"
#include "otdist/dataset.hpp"
#include "otdist/details.hpp"
#include "otdist/error.hpp"
#include "otdist/io.hpp"
#include "otdist/label_use.hpp"
#include "otdist/measures.hpp"
#include "otdist/options.hpp"
#include "otdist/result.hpp"
#include "otdist/solve.hpp"
#include "otdist/version.hpp"
#include "otdist/workflows.hpp"
