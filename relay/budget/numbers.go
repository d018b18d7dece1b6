package budget

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	amountForm   = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}(?:[,_' ]\d{3})+|)(\.\d+)?(e\d{1,2})? ?([kmb]?)$`)
	durationPart = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+) *([a-zµ]+)[ ,]*`)

	multipliers = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9}
	units       = map[string]time.Duration{
		"ns": time.Nanosecond, "µs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": 24 * time.Hour, "day": 24 * time.Hour,
	}
)

func parseAmount(s string) (float64, bool) {
	m := amountForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(s)))
	if m == nil {
		return 0, false
	}
	digits := strings.NewReplacer(",", "", "_", "", "'", "", " ", "").Replace(m[1])
	n, err := strconv.ParseFloat(digits+m[2]+m[3], 64)
	n *= multipliers[m[4]]
	return n, err == nil && n > 0 && n <= 1e15
}

// ParseCount reads a positive whole number as people type it: 20, 500k, 1.5M, 500,000.
func ParseCount(s string) (int64, error) {
	n, ok := parseAmount(s)
	// "500.000" is five hundred to some and half a million to others.
	_, fraction, _ := strings.Cut(strings.TrimSpace(s), ".")
	if !ok || n < 1 || math.Abs(n-math.Round(n)) > 1e-3 || fraction == "000" {
		return 0, fmt.Errorf("%q is not a whole number above zero; write it like 20, 500k, 1.5M or 500,000", s)
	}
	return int64(math.Round(n)), nil
}

// ParseCost reads a positive amount of dollars: 10, 2.50, $10.
func ParseCost(s string) (float64, error) {
	n, ok := parseAmount(strings.Trim(strings.TrimSuffix(strings.ToLower(s), "usd"), "$ "))
	if !ok {
		return 0, fmt.Errorf("%q is not an amount of dollars above zero; write it like 10 or 2.50", s)
	}
	return n, nil
}

// Count shows a number of tokens briefly: 950, 12.3k, 10M.
func Count(n int64) string {
	short := func(unit float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/unit), ".0") }
	switch {
	case n >= 999_950:
		return short(1e6) + "M"
	case n >= 10_000:
		return short(1e3) + "k"
	}
	return strconv.FormatInt(n, 10)
}

// Duration is a length of time that is written as text, such as "1h30m".
type Duration time.Duration

// ParseDuration reads a positive length of time: 90s, 1h30m, 2 hours, 1d.
func ParseDuration(s string) (Duration, error) {
	var total float64
	rest := strings.ToLower(strings.TrimSpace(s))
	for m := durationPart.FindStringSubmatch(rest); m != nil; m = durationPart.FindStringSubmatch(rest) {
		unit, known := units[m[2]]
		if !known {
			unit, known = units[strings.TrimSuffix(m[2], "s")]
		}
		n, err := strconv.ParseFloat(m[1], 64)
		if !known || err != nil {
			break
		}
		total += n * float64(unit)
		rest = rest[len(m[0]):]
	}
	if rest != "" || total < 1 || total > math.MaxInt64/4 {
		return 0, fmt.Errorf("%q is not a length of time above zero; write it with a unit, like 90s, 30m or 2h", s)
	}
	return Duration(math.Round(total)), nil
}

// String drops the zero tail that time.Duration prints: "2h", not "2h0m0s".
func (d Duration) String() string {
	s := time.Duration(d).String()
	if strings.HasSuffix(s, "m0s") {
		s = s[:len(s)-2]
	}
	if strings.HasSuffix(s, "h0m") {
		s = s[:len(s)-2]
	}
	return s
}

// Short rounds d to what a person wants to read.
func (d Duration) Short() Duration {
	step := time.Second
	if time.Duration(d) < 10*time.Second {
		step = 10 * time.Millisecond
	}
	return Duration(time.Duration(d).Round(step))
}

// Since returns the time since start, to the millisecond.
func Since(start time.Time) Duration { return Duration(time.Since(start).Round(time.Millisecond)) }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
