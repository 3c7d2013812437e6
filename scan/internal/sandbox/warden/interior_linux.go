package warden

import (
	"io"

	"golang.org/x/sys/unix"
)

// handOverInterior sends the scanner the throwaway home and the DNS, HTTP and HTTPS sockets of
// the server's network, in that order. It then waits until the scanner replies.
func handOverInterior() error {
	home, err := unix.Open(Home, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(home)
	handed := []int{home}
	for _, service := range []struct{ kind, port int }{{unix.SOCK_DGRAM, 53}, {unix.SOCK_STREAM, 80}, {unix.SOCK_STREAM, 443}} {
		socket, err := unix.Socket(unix.AF_INET, service.kind|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(socket)
		err = unix.Bind(socket, &unix.SockaddrInet4{Port: service.port})
		if err == nil && service.kind == unix.SOCK_STREAM {
			err = unix.Listen(socket, unix.SOMAXCONN)
		}
		if err != nil {
			return err
		}
		handed = append(handed, socket)
	}
	signal := []byte{0}
	if err := unix.Sendmsg(RelayFD, signal, unix.UnixRights(handed...), nil, 0); err != nil {
		return err
	}
	n, err := unix.Read(RelayFD, signal)
	if err == nil && n == 0 {
		return io.ErrUnexpectedEOF
	}
	return err
}
