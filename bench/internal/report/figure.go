package report

import "slices"

// A Figure is the median of some samples, with their quartiles as its spread.
// One with no samples is an empty cell.
type Figure struct {
	Median  float64   `json:"median"`
	Low     float64   `json:"lower_quartile"`
	High    float64   `json:"upper_quartile"`
	Samples []float64 `json:"samples"`
}

// Of summarises samples, and keeps them in their order.
func Of(samples ...float64) Figure {
	return Figure{Quantile(samples, 0.5), Quantile(samples, 0.25), Quantile(samples, 0.75), samples}
}

// Quantile interpolates between the nearest two samples. It is 0 for none.
func Quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(samples))
	at := q * float64(len(sorted)-1)
	below, above := sorted[int(at)], sorted[min(int(at)+1, len(sorted)-1)]
	return below + (above-below)*(at-float64(int(at)))
}

// Over returns the ratios of the two figures' samples, round by round, so that
// a slow spell of the machine falls on both sides of a ratio.
func (f Figure) Over(peer Figure) Figure {
	var ratios []float64
	for i := range min(len(f.Samples), len(peer.Samples)) {
		ratios = append(ratios, f.Samples[i]/peer.Samples[i])
	}
	return Of(ratios...)
}
