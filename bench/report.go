//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

func printHeader(w io.Writer, o options) {
	fmt.Fprintf(w, "%d keys, %d cores, %d runs. Times and ratios are medians; memory is the highest peak.\n\n", o.keys, cores(), o.runs)
	fmt.Fprintln(w, "| Row | Time | CPU | Memory | Beside | Its time | Its CPU | Its memory | Ratio (range) | Target | Read back |")
	fmt.Fprintln(w, strings.Repeat("|---", 11)+"|")
}

func printRow(w io.Writer, r row, res result) {
	ratios := make([]float64, len(res.subject))
	for i := range ratios {
		ratios[i] = res.subject[i].seconds / res.reference[i].seconds
	}
	subject, ratio := summarize(res.subject), median(ratios)
	readBack := ""
	if res.verified {
		readBack = "by Flink"
	}
	fmt.Fprintf(w, "| %s | %s | %s | %s | %.3g (%.3g to %.3g) | %s | %s |\n",
		r.name, subject.cells(), r.reference.label, summarize(res.reference).cells(),
		ratio, slices.Min(ratios), slices.Max(ratios), targets(r, ratio, subject.megabytes), readBack)
}

func (u usage) cells() string {
	return fmt.Sprintf("%.3g s | %.3g s | %.0f MB", u.seconds, u.cpuSeconds, u.megabytes)
}

func targets(r row, ratio, megabytes float64) string {
	var parts []string
	judge := func(got, limit float64, unit string) {
		if limit == 0 {
			return
		}
		verdict := "met"
		if got > limit {
			verdict = "MISSED"
		}
		parts = append(parts, fmt.Sprintf("%.3g%s %s", limit, unit, verdict))
	}
	judge(ratio, r.maxRatio, "")
	judge(megabytes, r.maxMegabytes, " MB")
	return strings.Join(parts, ", ")
}

func summarize(runs []usage) usage {
	var seconds, cpuSeconds, megabytes []float64
	for _, u := range runs {
		seconds, cpuSeconds, megabytes = append(seconds, u.seconds), append(cpuSeconds, u.cpuSeconds), append(megabytes, u.megabytes)
	}
	return usage{median(seconds), median(cpuSeconds), slices.Max(megabytes)}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
