package httpclient

// CloseIdleConnections closes the connections that no request is using.
func (c *Client) CloseIdleConnections() { c.pool.closeIdle() }
