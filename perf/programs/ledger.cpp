// A small query engine over a ledger: templates, virtual calls, exceptions and much of the standard library.
#include <algorithm>
#include <deque>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <regex>
#include <set>
#include <sstream>
#include <stdexcept>
#include <unordered_map>
#include <variant>
#include <vector>

using Cell = std::variant<long, double, std::string>;
using Row = std::map<std::string, Cell>;

struct QueryError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T> const T &column(const Row &row, const std::string &name) {
  auto found = row.find(name);
  if (found == row.end()) throw QueryError("no column " + name);
  if (auto *value = std::get_if<T>(&found->second)) return *value;
  throw QueryError("column " + name + " has another type");
}

struct Step {
  virtual ~Step() = default;
  virtual std::optional<Row> next() = 0;
};
using Plan = std::unique_ptr<Step>;

struct Scan : Step {
  std::deque<Row> rows;
  explicit Scan(const std::vector<Row> &table) : rows(table.begin(), table.end()) {}
  std::optional<Row> next() override {
    if (rows.empty()) return std::nullopt;
    Row row = std::move(rows.front());
    rows.pop_front();
    return row;
  }
};

struct Filter : Step {
  Plan input;
  std::function<bool(const Row &)> keep;
  Filter(Plan input, std::function<bool(const Row &)> keep) : input(std::move(input)), keep(std::move(keep)) {}
  std::optional<Row> next() override {
    while (auto row = input->next())
      if (keep(*row)) return row;
    return std::nullopt;
  }
};

static std::vector<Row> drain(Plan plan) {
  std::vector<Row> rows;
  while (auto row = plan->next()) rows.push_back(std::move(*row));
  return rows;
}

template <class Key> Plan sorted(Plan input, const std::string &name) {
  auto rows = drain(std::move(input));
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const Row &a, const Row &b) { return column<Key>(a, name) < column<Key>(b, name); });
  return std::make_unique<Scan>(rows);
}

template <class Key, class Sum> Plan totals(Plan input, const std::string &key, const std::string &amount) {
  std::unordered_map<Key, std::multiset<Sum>> groups;
  for (const Row &row : drain(std::move(input))) groups[column<Key>(row, key)].insert(column<Sum>(row, amount));
  std::vector<Row> rows;
  for (auto &[group, values] : groups)
    rows.push_back({{key, group}, {amount, std::accumulate(values.begin(), values.end(), Sum{})}});
  return sorted<Key>(std::make_unique<Scan>(rows), key);
}

static std::vector<Row> parse(std::istream &text) {
  static const std::regex entry(R"((\d+) (\w+) (-?\d+\.\d+))");
  std::vector<Row> rows;
  for (std::string line; std::getline(text, line);) {
    std::smatch parts;
    if (!std::regex_match(line, parts, entry)) throw QueryError("bad entry: " + line);
    rows.push_back({{"day", std::stol(parts[1])}, {"account", parts[2].str()}, {"amount", std::stod(parts[3])}});
  }
  return rows;
}

static void show(Plan plan) {
  for (const Row &row : drain(std::move(plan))) {
    for (auto &entry : row) std::visit([&](const auto &value) { std::cout << entry.first << '=' << value << ' '; }, entry.second);
    std::cout << '\n';
  }
}

int main() {
  std::stringstream text;
  const char *accounts[] = {"rent", "food", "wages", "books"};
  for (int day = 0; day < 200; day++) text << day % 7 << ' ' << accounts[day * day % 11 % 4] << ' ' << day - 60 << ".25\n";
  auto table = parse(text);
  auto scan = [&] { return std::make_unique<Scan>(table); };
  auto credit = [](const Row &row) { return column<double>(row, "amount") > 0; };
  show(totals<std::string, double>(scan(), "account", "amount"));
  show(sorted<double>(totals<long, double>(std::make_unique<Filter>(scan(), credit), "day", "amount"), "amount"));
  try {
    show(totals<std::string, long>(scan(), "account", "amount"));
  } catch (const QueryError &error) {
    std::cout << error.what() << '\n';
  }
}
