package compare

import (
	"math"
	"testing"
)

func near(t *testing.T, what string, got Estimate, low, high float64) {
	t.Helper()
	if math.Abs(got.Low-low) > 1e-4 || math.Abs(got.High-high) > 1e-4 {
		t.Errorf("%s is %.4f to %.4f, want %.4f to %.4f", what, got.Low, got.High, low, high)
	}
}

// The expected values are SciPy's; a difference of shares combines its `wilsoncc` intervals.
func TestIntervalsMatchOtherImplementations(t *testing.T) {
	near(t, "81 of 263", wilson(81.0/263, 263, 0.05), 0.2553, 0.3662)
	near(t, "0 of 20", wilson(0, 20, 0.05), 0, 0.1611)
	near(t, "5 of 5", wilson(1, 5, 0.05), 0.5655, 1)
	near(t, "9 less 3 of 10", newcombe(0.9, 0.3, 10, 0.05), 0.1013, 0.8387)
	near(t, "10 less 0 of 10", newcombe(1, 0, 10, 0.05), 0.5128, 1)
	near(t, "two means", welch([]float64{1, 2, 3, 4, 5}, []float64{4, 5, 6, 7, 8}, 0.05), -5.3060, -0.6940)
	for _, c := range []struct {
		freedom    int
		miss, want float64
	}{{1, 0.05, 12.7062}, {2, 0.05, 4.3027}, {5, 0.01, 4.0321}, {8, 0.001, 5.0413}, {1000, 0.05, 1.9623}} {
		if got := student(c.freedom, c.miss); math.Abs(got-c.want) > 1e-4 {
			t.Errorf("t for %d degrees at %g is %.4f, want %.4f", c.freedom, c.miss, got, c.want)
		}
	}
}

func TestRoundingSeparatesNoArms(t *testing.T) {
	if got := welch([]float64{0.1, 0.1, 0.1}, []float64{0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}, 0.05); got != (Estimate{}) {
		t.Errorf("equal values differ by %v", got)
	}
}
