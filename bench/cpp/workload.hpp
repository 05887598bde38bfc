/* Arguments, random numbers and the checksum, as in workloads/c/workload.h. */
#ifndef BENCH_CPP_WORKLOAD_HPP
#define BENCH_CPP_WORKLOAD_HPP

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

/* `scale` multiplies the amount of work; the live heap stays the same size. */
class Options
{
public:
    Options(int argc, char **argv) : scale_(argument(argc, argv, 1)), seed_(argument(argc, argv, 2))
    {
    }

    std::uint64_t seed() const { return static_cast<std::uint64_t>(seed_); }
    std::int64_t scaled(std::int64_t count) const
    {
        return std::max<std::int64_t>(
            static_cast<std::int64_t>(static_cast<double>(count) * scale_), 1);
    }

private:
    static double argument(int argc, char **argv, int index)
    {
        if (index >= argc)
            return 1;
        char *end;
        double value = std::strtod(argv[index], &end);
        if (*end || !(value > 0 && value < 1e9)) {
            std::fprintf(stderr, "%s: '%s' is not a positive number below 1e9\n", argv[0],
                         argv[index]);
            std::exit(2);
        }
        return value;
    }

    double scale_, seed_;
};

struct Random {
    std::uint64_t state;

    std::uint32_t below(std::uint32_t limit)
    {
        state = state * 6364136223846793005U + 1442695040888963407U;
        return static_cast<std::uint32_t>((state >> 32) * limit >> 32);
    }
};

inline std::uint64_t mix(std::uint64_t sum, std::uint64_t value)
{
    return ((sum << 5 | sum >> 59) ^ value) * 0x9e3779b97f4a7c15U;
}

/* Ends the process there, as the C workloads do: none of them frees what is still live. */
[[noreturn]] inline void finish(const char *name, std::uint64_t sum)
{
    std::printf("%s %016" PRIx64 "\n", name, sum);
    std::exit(0);
}

#endif
