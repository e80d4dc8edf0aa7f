package age

import (
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// The two refresh ages that are not durations.
const (
	Always = "always"
	Never  = "never"
)

var (
	term  = regexp.MustCompile(`^([0-9]{1,15}(?:\.[0-9]{1,9})?)(ms|s|m|h|d)`)
	units = map[string]time.Duration{
		"ms": time.Millisecond,
		"s":  time.Second,
		"m":  time.Minute,
		"h":  time.Hour,
		"d":  24 * time.Hour,
	}
)

// ParseDuration reads numbers with the units ms, s, m, h and d, such as 1h30m. A bare 0 needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	var total float64
	for rest := text; ; {
		match := term.FindStringSubmatch(rest)
		if match == nil {
			return 0, fault.New(fault.InvalidArgument, `Write a number and a unit (ms, s, m, h or d), such as "15m".`,
				"%.80q is not a duration", text)
		}
		number, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		total += number * float64(units[match[2]])
		if total >= math.MaxInt64 {
			return 0, fault.New(fault.InvalidArgument, "Give a shorter duration.",
				"the duration %.80q is too long", text)
		}
		rest = rest[len(match[0]):]
		if rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}

// Overdue reports whether a record last read at readAt is older than its refresh age.
func Overdue(age string, readAt, now time.Time) bool {
	if age == Never {
		return false
	}
	limit, err := ParseDuration(age)
	return err != nil || readAt.IsZero() || now.Sub(readAt) >= limit
}

// Format writes d to the second, or to the minute from an hour on.
func Format(d time.Duration) string {
	if d < time.Hour {
		return max(d, 0).Truncate(time.Second).String()
	}
	text := d.Truncate(time.Minute).String()
	return text[:len(text)-len("0s")]
}
