// Fits the rates of the planner's cost model to the times that `bench --survey --csv` measured.
#include <algorithm>
#include <iostream>

#include <CLI/CLI.hpp>

#include "least_squares.hpp"
#include "model.hpp"

namespace fit {
namespace {

double best_time(const Product& product) {
    return std::ranges::min(product.ways, {}, &TimedWay::microseconds).microseconds;
}

/// How much slower than the fastest way the model's pick is, as a logarithm. Ways whose estimates nearly tie count as
/// picked in part, which makes this smooth enough to minimise.
double regret(const Product& product, const std::vector<double>& estimates) {
    constexpr double near_tie = 0.015;
    const double least = std::ranges::min(estimates);
    const double best = best_time(product);
    double total = 0;
    double all_shares = 0;
    for (std::size_t i = 0; i < estimates.size(); ++i) {
        const double share = std::exp((1 - estimates[i] / least) / near_tie);
        total += share * std::log(product.ways[i].microseconds / best);
        all_shares += share;
    }
    return total / all_shares;
}

/// The errors to minimise. The planner only ranks the ways of one product, so fast ways get the most weight, and most
/// of the error that all of a product's ways share is subtracted. Beyond a few per cent an error counts by its size and
/// not its square, which limits the effect of outliers. Each product's regret counts too, so that the model errs on
/// the side of ways that are never slow.
std::vector<double> residuals(const Model& model, const std::vector<Product>& products) {
    constexpr double forgiven = 0.7;
    constexpr double usual_error = 0.05;
    constexpr double regret_weight = 6;
    std::vector<double> errors;
    for (const Product& product : products) {
        std::vector<double> weights;
        const std::size_t first = errors.size();
        const double best = best_time(product);
        double shared = 0;
        double all_weights = 0;
        std::vector<double> estimates;
        for (const TimedWay& way : product.ways) {
            estimates.push_back(model.microseconds(product, way));
            errors.push_back(std::log(estimates.back() / way.microseconds));
            weights.push_back(best / way.microseconds);
            shared += weights.back() * errors.back();
            all_weights += weights.back();
        }
        for (std::size_t i = first; i < errors.size(); ++i) {
            const double error = errors[i] - forgiven * shared / all_weights;
            errors[i] = weights[i - first] * error / std::sqrt(std::hypot(1.0, error / usual_error));
        }
        errors.push_back(regret_weight * regret(product, estimates));
    }
    model.add_penalties(errors);
    return errors;
}

/// For each type, prints the speed of the ways that the model picks, as a share of the fastest ways' speed. Returns the
/// lowest of those means.
double report(const Model& model, const std::vector<Product>& products, int worst_shown) {
    std::map<std::string, std::vector<std::pair<double, std::string>>> by_type;
    for (const Product& product : products) {
        const TimedWay pick =
            std::ranges::min(product.ways, {}, [&](const TimedWay& way) { return model.microseconds(product, way); });
        const TimedWay best = std::ranges::min(product.ways, {}, &TimedWay::microseconds);
        by_type[product.type].emplace_back(best.microseconds / pick.microseconds,
                                           product.title + ": " + pick.text + ", and not " + best.text);
    }
    double lowest = 1;
    for (auto& [type, shares] : by_type) {
        std::ranges::sort(shares);
        double logs = 0;
        for (const auto& [share, text] : shares) logs += std::log(share);
        const double mean = std::exp(logs / static_cast<double>(shares.size()));
        std::cout << type << ": " << mean << " of the fastest way's speed, on " << shares.size() << " products\n";
        for (int i = 0; i < std::min<int>(worst_shown, static_cast<int>(shares.size())); ++i)
            std::cout << "    " << shares[i].first << "  " << shares[i].second << '\n';
        lowest = std::min(lowest, mean);
    }
    return lowest;
}

int run(int argc, char** argv) {
    std::vector<std::string> files;
    tilemat::detail::DeviceInfo device{.resident_clusters = {0, 132, 66, 39, 30, 22, 17, 15, 15}};
    std::vector<double> gigabytes{4814};
    int steps = 25;
    int worst_shown = 3;
    double required = 0;
    CLI::App app("Fits the cost model to surveys. The GPU is an H200 unless the flags say otherwise.", "fit");
    app.option_defaults()->always_capture_default();
    app.add_option("files", files, "CSV files from bench --survey")->required();
    app.add_option("--sms", device.sm_count, "The GPU's SM count")->check(CLI::PositiveNumber);
    app.add_option("--clock", device.clock_ghz, "Its highest clock, in GHz")->check(CLI::PositiveNumber);
    app.add_option("--bandwidth", gigabytes, "Its memory's peak bandwidth in GB/s, or a list with one for each file")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::PositiveNumber);
    app.add_option("--steps", steps, "Of the fit; 0 only judges the shipped rates")->check(CLI::NonNegativeNumber);
    app.add_option("--worst", worst_shown, "The worst picks to show for each type")->check(CLI::NonNegativeNumber);
    app.add_option("--require", required, "Fail if a type's picks reach less than this share of the best speed");
    CLI11_PARSE(app, argc, argv);
    if (gigabytes.size() == 1) gigabytes.assign(files.size(), double{gigabytes[0]});
    if (gigabytes.size() != files.size()) {
        throw std::invalid_argument(
            tilemat::detail::join("--bandwidth has ", gigabytes.size(), " values, for ", files.size(), " files"));
    }

    std::vector<Product> products;
    for (std::size_t i = 0; i < files.size(); ++i) {
        device.memory_rate = gigabytes[i] * 1e3;
        std::ranges::move(read_survey(files[i], device), std::back_inserter(products));
    }
    if (products.empty())
        throw std::invalid_argument("the files have no timed ways; make them with bench --survey --csv");

    Model model(products);
    std::cout.precision(3);
    std::cout << "With the shipped rates:\n";
    double lowest = report(model, products, steps == 0 ? worst_shown : 0);
    if (steps > 0) {
        minimise(model.parameters(), [&] { return residuals(model, products); }, steps);
        std::cout << "\nWith the fitted rates:\n";
        lowest = report(model, products, worst_shown);
        model.print(std::cout);
    }
    return lowest >= required ? 0 : 1;
}

}  // namespace
}  // namespace fit

int main(int argc, char** argv) {
    try {
        return fit::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "fit: " << error.what() << '\n';
        return 2;
    }
}
