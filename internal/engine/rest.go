package engine

// CloseIdleConnections is for a source that will make no request for a while.
func (s *Source) CloseIdleConnections() {
	if s.client != nil {
		s.client.CloseIdleConnections()
	}
}
