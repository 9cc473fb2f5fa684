#include "io/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/text.hpp"
#include "parallel/collectives.hpp"

namespace otdist::io {
namespace {

constexpr std::size_t kOneHotValuesPerStep = std::size_t{1} << 20;

LabelForm form_of(const std::string& label) {
  // Leading zeros mark a code, such as 007, that would lose its name as a number.
  if (label.size() > 1 && label[0] == '0' && label[1] >= '0' && label[1] <= '9') {
    return LabelForm::text;
  }
  if (parse_integer(label)) return LabelForm::integers;
  const bool too_long = label.find_first_not_of("+-0123456789") == std::string::npos;
  return means_missing(label) || (parse_number(label) && !too_long) ? LabelForm::reals
                                                                    : LabelForm::text;
}

}  // namespace

Labels make_labels(LabelForm form, std::size_t rows) {
  if (form == LabelForm::none) return {};
  if (form == LabelForm::integers) return std::vector<std::int64_t>(rows);
  if (form == LabelForm::reals) return std::vector<double>(rows);
  return std::vector<std::string>(rows);
}

LabelForm narrowest_form(const Labels& untyped) {
  LabelForm form = LabelForm::integers;
  for (const std::string& label : std::get<std::vector<std::string>>(untyped)) {
    form = std::max(form, form_of(label));
    if (form == LabelForm::text) break;
  }
  return form;
}

LabelForm widest_form(const Communicator& comm, LabelForm mine) {
  return static_cast<LabelForm>(all_max(comm, static_cast<std::int64_t>(mine)));
}

void narrow(Labels& labels, LabelForm form) {
  if (form == LabelForm::text) return;
  const auto texts = std::get<std::vector<std::string>>(std::move(labels));
  labels = make_labels(form, texts.size());
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (form == LabelForm::integers) {
      std::get<std::vector<std::int64_t>>(labels)[row] = parse_integer(texts[row]).value_or(0);
    } else {
      std::get<std::vector<double>>(labels)[row] = parse_number(texts[row]).value_or(NAN);
    }
  }
}

void read_one_hot(File& file, const Array& array, Range rows, Destination out) {
  const std::size_t width = array.width();
  std::vector<std::int64_t> classes;
  in_steps(rows, divide_up(kOneHotValuesPerStep, width), [&](Range part) {
    const auto values = read_values<double>(file, array, part);
    for (std::size_t at = 0; at < values.size(); at += width) {
      const std::span row(&values[at], width);
      const auto one = std::ranges::find(row, 1.0);
      if (one == row.end() || std::ranges::count(row, 0.0) != std::ssize(row) - 1) {
        refuse(file.path(), fmt::format("{}: the label in {} is not one-hot; give each row exactly "
                                        "one class",
                                        file.place(part.begin + at / width), shown(array.key)));
      }
      classes.push_back(one - row.begin());
    }
  });
  convert_numbers(std::as_bytes(std::span(classes)).data(),
                  {ValueType::Kind::signed_integer, sizeof(std::int64_t)}, classes.size(), out);
}

void check_text_labels(File& file, const Array& array, Range rows, const std::string* labels) {
  // What NumPy, pandas and spreadsheets make of a missing text. "NA" and "None" name classes too.
  constexpr std::array<std::string_view, 5> kMissing{"", "nan", "NaN", "<NA>", "#N/A"};
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const bool missing = std::ranges::find(kMissing, labels[k]) != kMissing.end();
    if (!missing && is_utf8(labels[k])) continue;
    std::string problem = "is not UTF-8 text; save the file as UTF-8";
    if (labels[k].empty()) {
      problem = "is missing; fill it in or remove the row";
    } else if (missing) {
      problem = "is " + shown(labels[k]) + ", a missing value; name its class or remove the row";
    }
    refuse(file.path(), fmt::format("{}: the label in {} {}", file.place(rows.begin + k),
                                    shown(array.key), problem));
  }
}

}  // namespace otdist::io
