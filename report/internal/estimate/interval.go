package estimate

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// tail is the probability that lies beyond each end of a 95% interval.
const tail = 0.025

// cluster identifies a server's vendor and its family of near copies. Servers that share
// either are not independent.
type cluster struct{ vendor, family int32 }

// observation is one server's, family's or vendor's part of a share.
type observation struct {
	cluster
	count, total float64
}

// shareOf returns the share with its interval: the exact binomial interval, for the
// number of independent observations that would give the same variance.
func (clusters *clustering) shareOf(observed []observation) Share {
	count, total := sum(observed)
	share := count / total
	clusters.group(observed)
	size := 1 / clusters.variance(concentration)
	if variance := clusters.variance(clusterVariance); variance > negligible {
		// A variance that rests on few clusters is itself uncertain.
		fewest := float64(max(min(len(clusters.byVendor), len(clusters.byFamily)), 2))
		size = min(total, share*(1-share)/variance*square(studentQuantile(total-1)/studentQuantile(fewest-1)))
	}
	low, high := binomialInterval(share, max(size, 1))
	return Share{Count: int(math.Round(count)), Total: int(total)}.with(share, low, high)
}

// negligible is a variance that only rounding could have given. Clusters that all
// agree say nothing of how clusters vary, so each then counts as one observation.
const negligible = 1e-20

// with rounds the figures, so that they do not depend on a processor's last digits.
func (s Share) with(estimate, low, high float64) Share {
	round := func(x float64) float64 { return math.Round(min(max(x, 0), 1)*1e9) / 1e9 }
	s.Estimate, s.Low, s.High = round(estimate), round(low), round(high)
	return s
}

// binomialInterval is the Clopper-Pearson interval. The size need not be whole.
func binomialInterval(share, size float64) (low, high float64) {
	low, high = 0, 1
	if share > 0 {
		low = mathext.InvRegIncBeta(share*size, (1-share)*size+1, tail)
	}
	if share < 1 {
		high = mathext.InvRegIncBeta(share*size+1, (1-share)*size, 1-tail)
	}
	return min(low, share), max(high, share)
}

// studentQuantile is the number of standard errors in a 95% interval, by Student's t.
func studentQuantile(degreesOfFreedom float64) float64 {
	return math.Sqrt(degreesOfFreedom * (1/mathext.InvRegIncBeta(degreesOfFreedom/2, 0.5, 2*tail) - 1))
}

// clustering holds the same observations summed by vendor, by family and by both. A survey has
// hundreds of shares, and one clustering serves them in turn so that its memory is reused.
type clustering struct {
	byVendor, byFamily, byBoth []observation
	places                     map[cluster]int
}

func newClustering() *clustering { return &clustering{places: map[cluster]int{}} }

// group replaces the sums with those of the given observations.
func (clusters *clustering) group(observed []observation) {
	// merge sums the observations that have the same key, in order of first appearance.
	merge := func(merged []observation, key func(cluster) cluster) []observation {
		clear(clusters.places)
		for _, o := range observed {
			place, seen := clusters.places[key(o.cluster)]
			if !seen {
				place, clusters.places[key(o.cluster)] = len(merged), len(merged)
				merged = append(merged, observation{})
			}
			merged[place].count += o.count
			merged[place].total += o.total
		}
		return merged
	}
	clusters.byVendor = merge(clusters.byVendor[:0], func(c cluster) cluster { return cluster{vendor: c.vendor} })
	clusters.byFamily = merge(clusters.byFamily[:0], func(c cluster) cluster { return cluster{family: c.family} })
	clusters.byBoth = merge(clusters.byBoth[:0], func(c cluster) cluster { return c })
}

// variance allows for both vendors and families. It adds the variance by vendor to that by
// family, and subtracts the part that was counted twice. The result is never below either one.
func (clusters *clustering) variance(of func([]observation) float64) float64 {
	byVendor, byFamily := of(clusters.byVendor), of(clusters.byFamily)
	return max(byVendor, byFamily, byVendor+byFamily-of(clusters.byBoth))
}

// clusterVariance is the larger of two estimates of a share's variance. The jackknife detects
// a large cluster that differs from the rest, but is too low if the large clusters happen to
// be average. The other estimate assumes that any cluster could differ as much as the others
// do.
func clusterVariance(clusters []observation) float64 {
	n := float64(len(clusters))
	if n < 2 {
		return 0
	}
	count, total := sum(clusters)
	var jackknife, spread float64
	for _, c := range clusters {
		jackknife += square((count-c.count)/(total-c.total) - count/total)
		// Each cluster is weighted by its size, so that chance variation in small clusters is
		// not taken for a difference between large ones.
		spread += c.total / total * square(c.count/c.total-count/total)
	}
	return max(jackknife*(n-1)/n, spread*n/(n-1)*concentration(clusters))
}

// concentration is the sum of the clusters' squared weights, which is 1/n for n clusters of one size.
func concentration(clusters []observation) (squares float64) {
	_, total := sum(clusters)
	for _, c := range clusters {
		squares += square(c.total / total)
	}
	return squares
}

func sum(observed []observation) (count, total float64) {
	for _, o := range observed {
		count, total = count+o.count, total+o.total
	}
	return count, total
}

func square(x float64) float64 { return x * x }
