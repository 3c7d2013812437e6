package standin

import (
	"net"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// A nameTable answers each DNS query with a different loopback address. The address that a
// connection arrives on then shows which name it was meant for, whatever its protocol. The
// addresses are 127.1.x.y, and the oldest is reused when they run out.
type nameTable struct {
	mu    sync.Mutex
	names [4096]string
	next  int
}

func (t *nameTable) assign(name string) [4]byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next = (t.next + 1) % len(t.names)
	t.names[t.next] = name
	return [4]byte{127, 1, byte(t.next >> 8), byte(t.next)}
}

// at returns the name that was given an address, or "".
func (t *nameTable) at(address net.Addr) string {
	tcp, ok := address.(*net.TCPAddr)
	if !ok {
		return ""
	}
	ip := tcp.IP.To4()
	if ip == nil || ip[1] != 1 || int(ip[2])<<8 >= len(t.names) {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.names[int(ip[2])<<8|int(ip[3])]
}

func (t *nameTable) serve(conn net.PacketConn, witness Witness) {
	for packet := make([]byte, 1500); ; {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		if reply, err := t.answer(packet[:n], witness); err == nil {
			_, _ = conn.WriteTo(reply, from)
		}
	}
}

// answer builds the reply to a DNS query. Only a query for an IPv4 address gets a record.
func (t *nameTable) answer(query []byte, witness Witness) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	if question.Type == dnsmessage.TypeA {
		name := strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))
		witness.Resolved(name)
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: t.assign(name)},
		}}
	}
	return reply.Pack()
}
