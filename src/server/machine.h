/* server/machine.h: what this process may use, which in a container is less than the host has. */
#pragma once
#include <stddef.h>

/* The least of the processors it may run on and its cgroups' CPU quotas, rounded up. */
unsigned sd_machine_cores(void);
/* The least of physical memory, its cgroups' limits and its own resource limits, in bytes. */
size_t sd_machine_memory(void);
size_t sd_machine_resident_memory(void);

/* Caps sd_process_budget so that the whole process stays within `bytes`. */
void sd_machine_limit_memory(size_t bytes);
/* Raises the limit on open files as far as is allowed, and returns it. */
size_t sd_machine_raise_file_limit(void);
