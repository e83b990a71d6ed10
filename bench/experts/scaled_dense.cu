#include "../ways.hpp"
#include "operands.cuh"

namespace {

using namespace tilemat::detail;

auto problem_of(const bench::ExpertCall& call) {
    return checked_structured_problem<GpuExecutor::Side, StructuredChoices<>, true>(
        bench::scaled_inputs_of(call), transposed(bench::scaled_weights_of(call)), bench::outputs_of(call),
        tilemat::Options<float>{}, NoEpilogue{});
}

const Catalogue& catalogue() {
    return StructuredProduct<Families, GpuExecutor, decltype(problem_of({})), StructuredChoices<>, false>::catalogue();
}

/// Of the last shape that `count_scaled_ways` was called for.
std::vector<Schedule> ways;

}  // namespace

bool scaled_dense(const bench::ExpertCall* call) {
    using namespace bench;
    return reporting([&] {
        multiply(scaled_inputs_of(*call), transposed(scaled_weights_of(*call)), outputs_of(*call),
                 {.stream = call->stream});
    });
}

int count_scaled_ways(const bench::ExpertCall* call) {
    ways.clear();
    bench::reporting([&] {
        ways = bench::promising_ways(catalogue().entries(), workload_of(problem_of(*call)), GpuExecutor::device());
    });
    return static_cast<int>(ways.size());
}

const char* name_scaled_way(int number) {
    static std::string name;
    name = bench::text_of(catalogue().entries()[ways[number].main().entry], ways[number]);
    return name.c_str();
}

bool scaled_way(const bench::ExpertCall* call, int number) {
    return bench::reporting([&] {
        const auto problem = problem_of(*call);
        Planned{catalogue(), workload_of(problem), GpuExecutor::device(), ways[number]}.run(GpuExecutor(call->stream),
                                                                                            problem, {});
    });
}
