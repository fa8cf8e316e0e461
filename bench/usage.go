package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// usage is what a process and its descendants have used. Memory is in MiB.
type usage struct {
	cpu            time.Duration
	resident, peak float64
}

// usageOf counts a process that goes away meanwhile as nothing: its parent has
// then waited for it, and carries its CPU time.
func usageOf(pid int) (u usage) {
	read := func(path string) string {
		text, _ := os.ReadFile(path)
		return string(text)
	}
	number := func(text string) (n float64) {
		_, _ = fmt.Sscan(text, &n)
		return n
	}
	dir := filepath.Join("/proc", strconv.Itoa(pid))

	// This is the clock of clock_getcpuclockid(3). /proc has only hundredths of a second.
	var clock unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|2), &clock) == nil {
		u.cpu = time.Duration(clock.Nano())
	}
	stat := read(dir + "/stat")
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > 14 {
		u.cpu += time.Duration(number(fields[13])+number(fields[14])) * 10 * time.Millisecond // cutime, cstime
	}
	status := read(dir + "/status")
	_, resident, _ := strings.Cut(status, "VmRSS:")
	_, peak, _ := strings.Cut(status, "VmHWM:")
	u.resident, u.peak = number(resident)/1024, number(peak)/1024

	lists, _ := filepath.Glob(dir + "/task/*/children")
	for _, list := range lists {
		for child := range strings.FieldsSeq(read(list)) {
			more := usageOf(int(number(child)))
			u = usage{u.cpu + more.cpu, u.resident + more.resident, u.peak + more.peak}
		}
	}
	return u
}
