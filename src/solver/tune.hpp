#pragma once
#include <chrono>
#include <cstdio>
#include <cstdlib>
#define TUNE(name, value) ([] { static const double v = std::getenv(name) ? std::atof(std::getenv(name)) : value; return v; }())
inline double trace_clock() { static const auto t = std::chrono::steady_clock::now(); return std::chrono::duration<double>(std::chrono::steady_clock::now() - t).count(); }
#define TRACE(...) do { if (TUNE("TRACE", 0) > 0) { std::fprintf(stderr, "%7.3f ", trace_clock()); std::fprintf(stderr, __VA_ARGS__); std::fputc('\n', stderr); } } while (0)
