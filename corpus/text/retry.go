package text

import (
	"strconv"
	"time"
)

// RetryAfter reads a Retry-After header, which gives seconds or a date, as a
// wait of at most a day from now. It is 0 if the header asks for no wait or
// cannot be read.
func RetryAfter(header string, now time.Time) time.Duration {
	const longest = 24 * time.Hour
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longest.Seconds()) * float64(time.Second))
	}
	for _, layout := range []string{time.RFC1123, time.RFC850, time.ANSIC} {
		if date, err := time.Parse(layout, header); err == nil {
			return min(max(date.Sub(now), 0), longest)
		}
	}
	return 0
}
