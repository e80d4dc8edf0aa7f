package main

import (
	"strings"
	"testing"
	"time"
)

func TestATargetIsJudgedByItsRule(t *testing.T) {
	ours, against := figure{tool: inCUE}, figure{tool: openTofu}
	found := results{
		ours:    {time: 20 * time.Millisecond, memory: 600 << 20},
		against: {time: 10 * time.Second, memory: 750 << 20},
	}
	missing := figure{tool: inHCL}
	for want, goal := range map[string]target{
		"20 ms|10 s|500×|at least 500×|yes":     {"", ours, against, timesFaster, 500},
		"20 ms|10 s|500×|at least 1000×|no":     {"", ours, against, timesFaster, 1000},
		"20 ms|10 s|500×||":                     {"", ours, against, timesFaster, 0},
		"|10 s||at least 5×|not measured":       {"", missing, against, timesFaster, 5},
		"10 s|20 ms|500×|at most 2×|no":         {"", against, ours, timesTheCost, 2},
		"20 ms|||at most 2×|not measured":       {"", ours, missing, timesTheCost, 2},
		"600 MiB|750 MiB|1.25×|at least 1×|yes": {"", ours, against, timesLessMemory, 1},
		"600 MiB|||at most 512 MiB|no":          {"", ours, figure{}, withinMiB, 512},
		"|||at most 2048 MiB|not measured":      {"", missing, figure{}, withinMiB, 2048},
	} {
		if got := strings.Join(goal.cells(found)[1:], "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
