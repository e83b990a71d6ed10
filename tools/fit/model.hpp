// A copy of the cost model's rates, which can be changed and printed.
#pragma once

#include <map>
#include <ostream>

#include <tilemat/gemm/sm90_wgmma/family.hpp>

#include "timings.hpp"

namespace fit {

using tilemat::detail::Rates;
using tilemat::detail::Sm90Rates;

template <class Struct>
struct Field {
    const char* name;
    double Struct::* member;
};

inline constexpr Field<Rates> fields_of_rates[]{{"launch", &Rates::launch},
                                                {"block", &Rates::block},
                                                {"wave", &Rates::wave},
                                                {"step", &Rates::step},
                                                {"few_warps", &Rates::few_warps},
                                                {"peak", &Rates::peak},
                                                {"memory", &Rates::memory},
                                                {"load", &Rates::load},
                                                {"request", &Rates::request},
                                                {"unaligned_load", &Rates::unaligned_load},
                                                {"straddle", &Rates::straddle},
                                                {"store", &Rates::store},
                                                {"partial", &Rates::partial},
                                                {"drain", &Rates::drain},
                                                {"unaligned_store", &Rates::unaligned_store},
                                                {"row_ends", &Rates::row_ends}};

inline constexpr Field<Sm90Rates> fields_of_sm90[]{{"launch", &Sm90Rates::launch},
                                                   {"cluster", &Sm90Rates::cluster},
                                                   {"block", &Sm90Rates::block},
                                                   {"consumer", &Sm90Rates::consumer},
                                                   {"step", &Sm90Rates::step},
                                                   {"box", &Sm90Rates::box},
                                                   {"stall", &Sm90Rates::stall},
                                                   {"promotion", &Sm90Rates::promotion},
                                                   {"column_scale", &Sm90Rates::column_scale},
                                                   {"latency", &Sm90Rates::latency},
                                                   {"load", &Sm90Rates::load},
                                                   {"straddle", &Sm90Rates::straddle},
                                                   {"split_sectors", &Sm90Rates::split_sectors},
                                                   {"outside", &Sm90Rates::outside},
                                                   {"request", &Sm90Rates::request},
                                                   {"neighbours", &Sm90Rates::neighbours},
                                                   {"port", &Sm90Rates::port},
                                                   {"cycle", &Sm90Rates::cycle},
                                                   {"traffic", &Sm90Rates::traffic},
                                                   {"memory", &Sm90Rates::memory},
                                                   {"sharing", &Sm90Rates::sharing},
                                                   {"crowded", &Sm90Rates::crowded},
                                                   {"spread", &Sm90Rates::spread},
                                                   {"tile", &Sm90Rates::tile},
                                                   {"last_store", &Sm90Rates::last_store},
                                                   {"store", &Sm90Rates::store},
                                                   {"hidden_store", &Sm90Rates::hidden_store},
                                                   {"swapped", &Sm90Rates::swapped},
                                                   {"unaligned", &Sm90Rates::unaligned},
                                                   {"by_rows", &Sm90Rates::by_rows},
                                                   {"store_straddle", &Sm90Rates::store_straddle},
                                                   {"part_lines", &Sm90Rates::part_lines},
                                                   {"pairs", &Sm90Rates::pairs},
                                                   {"elements", &Sm90Rates::elements},
                                                   {"row_turn", &Sm90Rates::row_turn},
                                                   {"staging", &Sm90Rates::staging},
                                                   {"meeting", &Sm90Rates::meeting},
                                                   {"exchange", &Sm90Rates::exchange}};

class Model {
public:
    /// Points the ways at this model's rates. A rate that its family leaves at the default is not fitted.
    explicit Model(std::vector<Product>& products) {
        for (Product& product : products) {
            for (TimedWay& way : product.ways) {
                if (way.entry.rates == nullptr) continue;
                way.entry.rates =
                    &copies_.try_emplace(way.entry.rates, Copy{*way.entry.rates, product.type + " " + way.text})
                         .first->second.rates;
            }
        }
        add("sm90_rates", wgmma_rates_, fields_of_sm90);
        for (auto& [shipped, copy] : copies_) add("the rates behind " + copy.example, copy.rates, fields_of_rates);
    }
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    [[nodiscard]] std::vector<double*> parameters() {
        std::vector<double*> all;
        all.reserve(parameters_.size());
        for (const Parameter& parameter : parameters_) all.push_back(parameter.value);
        return all;
    }

    /// Appends penalties that keep each `memory` rate at least as costly as a plain copy. Without them, a fit to one
    /// GPU could move DRAM's time into other costs, and on a GPU with slower memory a kernel would seem to beat the
    /// bandwidth.
    void add_penalties(std::vector<double>& errors) const {
        constexpr double of_copy = 1.1;
        constexpr double weight = 30;
        for (const Parameter& parameter : parameters_) {
            if (std::string_view(parameter.name) == "memory")
                errors.push_back(weight * std::max(std::log(of_copy / *parameter.value), 0.0));
        }
    }

    [[nodiscard]] double microseconds(const Product& product, const TimedWay& way) const {
        using namespace tilemat::detail;
        const Query query{way.entry, way.work, product.device};
        return way.other_microseconds +
               (way.entry.rates != nullptr
                    ? way.entry.family->microseconds(query, way.variant)
                    : Sm90Cost(wgmma_rates_, Sm90Family::config_of(query), query, way.variant).microseconds());
    }

    /// Prints the rates as initialisers, to paste into the families' headers.
    void print(std::ostream& out) const {
        std::string owner;
        for (const Parameter& parameter : parameters_) {
            if (parameter.owner != owner) out << (owner.empty() ? "" : "}\n") << "\n// " << parameter.owner << "\n{";
            else out << ", ";
            owner = parameter.owner;
            out << '.' << parameter.name << " = " << *parameter.value;
        }
        out << "}\n";
    }

private:
    struct Copy {
        Rates rates;
        std::string example;
    };

    struct Parameter {
        std::string owner;
        const char* name;
        double* value;
    };

    template <class Struct, std::size_t Count>
    void add(const std::string& owner, Struct& rates, const Field<Struct> (&fields)[Count]) {
        for (const auto& [name, member] : fields) {
            if (rates.*member != Struct{}.*member) parameters_.push_back({owner, name, &(rates.*member)});
        }
    }

    Sm90Rates wgmma_rates_ = tilemat::detail::sm90_rates;
    std::map<const Rates*, Copy> copies_;
    std::vector<Parameter> parameters_;
};

}  // namespace fit
