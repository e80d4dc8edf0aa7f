package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/policy/plaintext"
)

// durationValue is a flag that holds a positive duration, such as 90s or 7d.
type durationValue time.Duration

func (*durationValue) Type() string { return "duration" }

func (d *durationValue) Set(text string) error {
	parsed, err := engine.ParseDuration(text)
	if err != nil || parsed == 0 {
		return errors.New("write a positive number and a unit (ms, s, m, h or d), such as 15m")
	}
	*d = durationValue(parsed)
	return nil
}

func (d *durationValue) String() string {
	return inLargestUnit(int64(*d), []unit{
		{"d", int64(24 * time.Hour)},
		{"h", int64(time.Hour)},
		{"m", int64(time.Minute)},
		{"s", int64(time.Second)},
		{"ms", int64(time.Millisecond)},
	})
}

// countValue is a flag that holds a positive number.
type countValue int

func (*countValue) Type() string     { return "count" }
func (c *countValue) String() string { return strconv.Itoa(int(*c)) }

func (c *countValue) Set(text string) error {
	parsed, err := strconv.Atoi(text)
	if err != nil || parsed < 1 {
		return errors.New("write a whole number of at least 1")
	}
	*c = countValue(parsed)
	return nil
}

// sizeValue is a flag that holds a positive number of bytes, such as 512MiB. Every unit is a power of 1024.
type sizeValue int64

var sizePattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?(?:([KMGT])I?)?B?$`)

func (*sizeValue) Type() string { return "size" }

func (s *sizeValue) Set(text string) error {
	invalid := errors.New("write a positive size, such as 512MiB or 2GiB")
	match := sizePattern.FindStringSubmatch(strings.ToUpper(text))
	if match == nil {
		return invalid
	}
	number, err := strconv.ParseFloat(match[1], 64)
	power := strings.Index(" KMGT", match[2]) // Of 1024: 0 with no unit, 1 for K, 2 for M.
	bytes := math.Ldexp(number, 10*power)
	if err != nil || bytes < 1 || bytes >= math.MaxInt64 {
		return invalid
	}
	*s = sizeValue(bytes)
	return nil
}

func (s *sizeValue) String() string {
	return inLargestUnit(int64(*s), []unit{{"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}})
}

type unit struct {
	name string
	size int64
}

func inLargestUnit(amount int64, units []unit) string {
	for _, u := range units {
		if amount != 0 && amount%u.size == 0 {
			return fmt.Sprint(amount/u.size, u.name)
		}
	}
	return strconv.FormatInt(amount, 10)
}

// addressesValue is a repeatable flag whose value may list several addresses between commas.
// It stays nil until the flag is given.
type addressesValue []string

// listedAddress matches up to the first comma outside quotes: of svc."a,b",web it matches svc."a,b".
var listedAddress = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|[^,])*`)

func (*addressesValue) Type() string     { return "addresses" }
func (a *addressesValue) String() string { return strings.Join(*a, ",") }

func (a *addressesValue) Set(text string) error {
	for more := true; more; {
		listed := listedAddress.FindString(text)
		if strings.TrimSpace(listed) == "" {
			return errors.New("an address is empty")
		}
		*a = append(*a, strings.TrimSpace(listed))
		text, more = strings.CutPrefix(text[len(listed):], ",")
	}
	return nil
}

// tagsValue is a repeatable flag of the form name=value.
type tagsValue map[string]string

func (*tagsValue) Type() string { return "tag" }

func (t *tagsValue) String() string {
	return strings.Join(slices.Sorted(maps.Keys(*t)), ",")
}

func (t *tagsValue) Set(text string) error {
	// The mark and the carriage return come with a line of a file that was saved on Windows.
	name, value, ok := strings.Cut(strings.TrimSuffix(plaintext.Decode(text), "\r"), "=")
	name = strings.TrimSpace(name)
	if !ok || name == "" {
		return errors.New("write a tag as name=value")
	}
	if old, given := (*t)[name]; given && old != value {
		return fmt.Errorf("the tag %s is given twice, with different values", name)
	}
	if *t == nil {
		*t = tagsValue{}
	}
	(*t)[name] = value
	return nil
}

// refreshValue is a flag that holds a refresh mode. It takes true for all.
type refreshValue string

func (*refreshValue) Type() string     { return "mode" }
func (r *refreshValue) String() string { return string(*r) }

func (r *refreshValue) Set(text string) error {
	if text == "true" {
		text = "all"
	}
	if !slices.Contains(engine.RefreshModes(), text) {
		return errors.New("write age, expired, all or false")
	}
	*r = refreshValue(text)
	return nil
}
