package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

// download saves the bundle at an address as the file at path. It stops one byte past the size
// limit. Its errors never quote the address, which may hold a credential.
func download(ctx context.Context, client *http.Client, address, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("the address is not a valid URL")
	}
	// Without this header, Go would decompress a file that is served with gzip encoding, and
	// its checksum would change.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := client.Do(request)
	if err != nil {
		return downloadError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusReason(response.StatusCode).errorf("the download was answered with %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	file, err := atomicfile.Create(path, 0o600)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := io.Copy(file, io.LimitReader(response.Body, maxBundleBytes+1)); err != nil {
		return downloadError(err)
	}
	return file.Close()
}

func statusReason(status int) Reason {
	switch {
	case status == http.StatusNotFound, status == http.StatusGone:
		return Unpublished
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Denied
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return Unreachable
	}
	return ""
}

// downloadError gives a failed download its reason, and removes the URL from the message,
// because the URL may be signed.
func downloadError(err error) error {
	if blocked, ok := errors.AsType[*web.BlockedError](err); ok {
		return Unreachable.wrap(blocked)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return Unreachable.errorf("the download failed: %w", request.Err)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return Unreachable.errorf("the download failed: %w", operation)
	}
	if _, ok := errors.AsType[*web.NetError](err); ok {
		return Unreachable.wrap(maskedError{err})
	}
	return maskedError{err}
}

// A maskedError wraps a library's error, and hides any credential in its text.
type maskedError struct{ error }

func (e maskedError) Error() string {
	return text.Clip(text.Line(maskCredentials(fmt.Sprint(e.error))), maxCauseLength)
}

func (e maskedError) Unwrap() error { return e.error }
