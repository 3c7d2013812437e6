package text

import (
	"strconv"
	"time"
)

// RetryAfter returns how long a Retry-After header asks the client to wait, up to one day. The
// header may give seconds or a date. The result is 0 if the header cannot be parsed or the
// date has passed.
func RetryAfter(header string, now time.Time) time.Duration {
	const limit = 24 * time.Hour
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, limit.Seconds()) * float64(time.Second))
	}
	for _, layout := range []string{time.RFC1123, time.RFC850, time.ANSIC} {
		if date, err := time.Parse(layout, header); err == nil {
			return min(max(date.Sub(now), 0), limit)
		}
	}
	return 0
}
