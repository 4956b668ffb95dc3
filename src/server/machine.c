#include "server/machine.h"

#include "core/budget.h"
#include "core/status.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Code, stacks and the libraries' own memory are not charged to any budget. */
#define UNCHARGED_BYTES (24 * SD_MEGABYTE)
enum { ALLOCATOR_SLACK_SHARE = 6 };

/* The number at `position` in a file of words; infinite if there is none, as for "max" and -1. */
static double read_number(const char *folder, const char *name, int position) {
    char path[PATH_MAX + 64], words[2][32] = {0};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return INFINITY;
    int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    double number = position < count ? strtod(words[position], NULL) : 0;
    return number > 0 ? number : INFINITY;
}

static double cpu_limit(const char *folder) {
    double unified = read_number(folder, "cpu.max", 0);
    if (isfinite(unified)) return unified / read_number(folder, "cpu.max", 1);
    double quota = read_number(folder, "cpu.cfs_quota_us", 0);
    return isfinite(quota) ? quota / read_number(folder, "cpu.cfs_period_us", 0) : INFINITY;
}

static double memory_limit(const char *folder) {
    return fmin(read_number(folder, "memory.max", 0),
                read_number(folder, "memory.limit_in_bytes", 0));
}

/* The tightest limit of any cgroup of ours, of version 1 or 2, or of an ancestor. */
static double cgroup_limit(double (*limit_of)(const char *folder)) {
    FILE *memberships = fopen("/proc/self/cgroup", "re");
    if (!memberships) return INFINITY;
    double least = INFINITY;
    for (char line[PATH_MAX - 32]; fgets(line, sizeof line, memberships);) {
        char *rest = line, folder[PATH_MAX];
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group) continue;
        int root = snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", controllers);
        snprintf(folder + root, sizeof folder - (size_t)root, "%s/", group);
        for (char *slash; (slash = strrchr(folder + root, '/'));) {
            *slash = '\0';
            least = fmin(least, limit_of(folder));
        }
    }
    fclose(memberships);
    return least;
}

unsigned sd_machine_cores(void) {
    cpu_set_t allowed;
    bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    long cores = is_known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)fmax(1, fmin((double)cores, ceil(cgroup_limit(cpu_limit))));
}

static double resource_limit(unsigned resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? (double)limit.rlim_cur : INFINITY;
}

size_t sd_machine_memory(void) {
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double own = fmin(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
    return (size_t)fmin(fmin(physical, own), cgroup_limit(memory_limit));
}

size_t sd_machine_resident_memory(void) {
    double pages = read_number("/proc/self", "statm", 1);
    return isfinite(pages) ? (size_t)pages * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

void sd_machine_limit_memory(size_t bytes) {
    size_t usable = bytes - SD_MIN(bytes / 2, UNCHARGED_BYTES);
    sd_process_budget.limit = usable - usable / ALLOCATOR_SLACK_SHARE;
}

size_t sd_machine_raise_file_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}
