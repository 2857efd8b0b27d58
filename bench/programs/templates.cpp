// Work for a compiler: this is parsed and translated, never run.
#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

template <class Index> std::string commonest(const std::string &text) {
    Index counts;
    std::istringstream words(text);
    for (std::string word; words >> word;) counts[word]++;
    std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
    std::stable_sort(ranked.begin(), ranked.end(), [](auto &a, auto &b) { return a.second > b.second; });
    return ranked.at(0).first;
}

std::function<std::string(const std::string &)> rankers[] = {
    commonest<std::map<std::string, int>>,
    commonest<std::unordered_map<std::string, int>>,
};
