package compare

import "math"

// alpha is the chance, for a whole comparison, of finding a difference between arms that are the same.
const alpha = 0.05

// wilson returns the share of successes with its score interval, which misses with chance miss.
func wilson(successes, n int, miss float64) Estimate {
	z, p, size := math.Sqrt2*math.Erfinv(1-miss), float64(successes)/float64(n), float64(n)
	centre, half := p+z*z/(2*size), z*math.Sqrt(p*(1-p)/size+z*z/(4*size*size))
	scale := 1 + z*z/size
	// Rounding must not put an end past the value or outside 0 to 1.
	return Estimate{p, max(0, min(p, (centre-half)/scale)), min(1, max(p, (centre+half)/scale))}
}

// newcombe returns the difference of two shares, from their Wilson intervals.
func newcombe(a, b Estimate) Estimate {
	d := a.Value - b.Value
	return Estimate{d, d - math.Hypot(a.Value-a.Low, b.High-b.Value), d + math.Hypot(a.High-a.Value, b.Value-b.Low)}
}

// welch returns the difference of two means, without assuming equal variances. Each sample needs two values.
func welch(a, b []float64, miss float64) Estimate {
	d, va, vb := mean(a)-mean(b), squaredError(a), squaredError(b)
	if va+vb == 0 {
		return Estimate{d, d, d}
	}
	freedom := (va + vb) * (va + vb) / (va*va/float64(len(a)-1) + vb*vb/float64(len(b)-1))
	half := student(int(freedom+1e-9), miss) * math.Sqrt(va+vb)
	return Estimate{d, d - half, d + half}
}

// mean is exact for equal values, so that rounding alone never separates two arms.
func mean(values []float64) (m float64) {
	for i, v := range values {
		m += (v - m) / float64(i+1)
	}
	return m
}

// squaredError is the variance of a sample's mean.
func squaredError(values []float64) (sum float64) {
	m, n := mean(values), float64(len(values))
	for _, v := range values {
		sum += (v - m) * (v - m)
	}
	return sum / (n - 1) / n
}

// student returns the t that Student's distribution exceeds, on either side, with chance miss.
func student(freedom int, miss float64) float64 {
	low, high := 0.0, math.Pi/2
	for range 50 {
		if angle := (low + high) / 2; within(freedom, angle) < 1-miss {
			low = angle
		} else {
			high = angle
		}
	}
	return math.Sqrt(float64(freedom)) * math.Tan(high)
}

// within is the chance that |t| is under sqrt(freedom)·tan(angle): a finite series for whole degrees of freedom.
func within(freedom int, angle float64) float64 {
	sin, cos := math.Sincos(angle)
	odd := freedom % 2
	sum, term := 0.0, math.Pow(cos, float64(odd))
	for power := odd; power <= freedom-2; power += 2 {
		sum += term
		term *= cos * cos * float64(power+1) / float64(power+2)
	}
	if odd == 1 {
		return (angle + sin*sum) * 2 / math.Pi
	}
	return sin * sum
}
