-- Format 1. Sent as one message, so it is one transaction. The requests of server.go are functions, so
-- that no lock is held while the server waits for a node. A change to any of this needs a new format;
-- an addition goes in a script of its own, as entries.sql does.

CREATE TABLE http_loader_format (version integer PRIMARY KEY);
INSERT INTO http_loader_format VALUES (1);

CREATE TABLE http_loader_sources (
    name        text PRIMARY KEY,
    number      integer GENERATED ALWAYS AS IDENTITY,
    token       bigint NOT NULL DEFAULT 0,
    serial      bigint NOT NULL DEFAULT 0,
    node        text NOT NULL DEFAULT '',
    expires     timestamptz NOT NULL DEFAULT '-infinity',
    seen        bigint NOT NULL DEFAULT 0,
    state       bytea NOT NULL DEFAULT '',
    credentials bytea NOT NULL DEFAULT ''
) WITH (fillfactor = 50); -- a renewal stays on its page

CREATE TABLE http_loader_seen (
    at     bigint NOT NULL,
    source integer NOT NULL,
    id     bytea NOT NULL,
    PRIMARY KEY (source, id)
);
-- The condition always holds. It keeps the planner from using this index to look for an id.
CREATE INDEX http_loader_seen_by_age ON http_loader_seen (source, at, id) WHERE at > 0;

CREATE TABLE http_loader_nodes (
    name    text PRIMARY KEY,
    expires timestamptz NOT NULL,
    sources text NOT NULL
);

CREATE FUNCTION http_loader_deadline(ttl bigint) RETURNS timestamptz LANGUAGE sql AS $$
    SELECT CASE WHEN ttl > 0 THEN clock_timestamp() + ttl * interval '1 millisecond' ELSE '-infinity' END
$$;

CREATE FUNCTION http_loader_acquire(_name text, _node text, _ttl bigint, _create boolean,
    OUT _verdict text, OUT _holder text, OUT _token bigint, OUT _state bytea, OUT _credentials bytea)
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM http_loader_sources WHERE name = _name) THEN
        IF NOT _create THEN
            _verdict := 'behind'; _holder := ''; _token := 0;
            RETURN;
        END IF;
        INSERT INTO http_loader_sources (name) VALUES (_name) ON CONFLICT DO NOTHING;
    END IF;
    UPDATE http_loader_sources
        SET token = greatest(token + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint),
            serial = 0, node = _node, expires = http_loader_deadline(_ttl)
        WHERE name = _name AND expires <= clock_timestamp()
        RETURNING 'accepted', node, token, state, credentials INTO _verdict, _holder, _token, _state, _credentials;
    IF NOT FOUND THEN
        SELECT 'taken', node, token INTO _verdict, _holder, _token FROM http_loader_sources WHERE name = _name;
    END IF;
END $$;

-- Plans are cached, and one made while the table was small would read all of it later.
CREATE FUNCTION http_loader_change_seen(_source integer, _sightings bytea, _before bigint, _budget bigint,
    _limit bigint, INOUT _count bigint, OUT _evicted bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    _stale bigint;
    _dropped bigint;
BEGIN
    WITH written AS (
        INSERT INTO http_loader_seen AS s (source, id, at)
        SELECT _source, substr(_sightings, i, 12), ('x' || encode(substr(_sightings, i + 12, 4), 'hex'))::bit(32)::bigint
            FROM generate_series(1, length(_sightings), 16) i
        ON CONFLICT (source, id) DO UPDATE SET at = excluded.at WHERE excluded.at > s.at
        RETURNING xmax = 0 AS inserted
    ) SELECT _count + count(*) FILTER (WHERE inserted) INTO _count FROM written;

    SELECT count(*) INTO _stale FROM (
        SELECT FROM http_loader_seen WHERE source = _source AND at > 0 AND at < _before ORDER BY at LIMIT _budget) oldest;
    WITH dropped AS (
        DELETE FROM http_loader_seen WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM http_loader_seen WHERE source = _source AND at > 0
            ORDER BY at LIMIT greatest(_stale, _count - _limit)))
        RETURNING at
    ) SELECT count(*), count(*) FILTER (WHERE at >= _before) INTO _dropped, _evicted FROM dropped;
    _count := _count - _dropped;
END $$;

CREATE FUNCTION http_loader_apply(_name text, _node text, _ttl bigint, _token bigint, _serial bigint,
    _acknowledged bigint, _restore boolean, _state bytea, _credentials bytea, _clear boolean, _sightings bytea,
    _before bigint, _budget bigint, _limit bigint, OUT _verdict text, OUT _evicted bigint)
LANGUAGE plpgsql AS $$
DECLARE
    stored record;
BEGIN
    _evicted := 0;
    IF _restore THEN
        INSERT INTO http_loader_sources (name) VALUES (_name) ON CONFLICT DO NOTHING;
    END IF;
    SELECT number, token, serial, seen INTO stored FROM http_loader_sources WHERE name = _name FOR UPDATE;
    IF FOUND AND (stored.token, stored.serial) >= (_token, _serial) THEN
        _verdict := 'taken';
        RETURN;
    ELSIF NOT FOUND OR NOT _restore AND (stored.token, stored.serial) < (_token, _acknowledged) THEN
        _verdict := 'behind';
        RETURN;
    END IF;
    _verdict := 'accepted';
    IF _state IS NULL AND _credentials IS NULL THEN
        -- A renewal is not worth an fsync: losing one only ends the lease early.
        PERFORM set_config('synchronous_commit', 'off', true);
    END IF;
    IF _clear THEN
        DELETE FROM http_loader_seen WHERE source = stored.number;
        stored.seen := 0;
    ELSIF length(_sightings) > 0 OR _before > 0 THEN
        SELECT * INTO stored.seen, _evicted
            FROM http_loader_change_seen(stored.number, _sightings, _before, _budget, _limit, stored.seen);
    END IF;
    UPDATE http_loader_sources
        SET token = _token, serial = _serial, node = _node, expires = http_loader_deadline(_ttl), seen = stored.seen,
            state = coalesce(_state, state), credentials = coalesce(_credentials, credentials)
        WHERE name = _name;
END $$;

CREATE FUNCTION http_loader_lookup(_name text, _ids bytea[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET jit = off AS $$
DECLARE
    _source integer := (SELECT number FROM http_loader_sources WHERE name = _name);
BEGIN
    RETURN ARRAY(
        SELECT coalesce((SELECT at FROM http_loader_seen WHERE source = _source AND id = wanted.id), 0)
        FROM unnest(_ids) WITH ORDINALITY wanted (id, place) ORDER BY place);
END $$;

CREATE FUNCTION http_loader_announce(_node text, _ttl bigint, _sources text) RETURNS json LANGUAGE sql AS $$
    INSERT INTO http_loader_nodes VALUES (_node, http_loader_deadline(_ttl), _sources)
        ON CONFLICT (name) DO UPDATE SET expires = excluded.expires, sources = excluded.sources;
    DELETE FROM http_loader_nodes WHERE name IN (
        SELECT name FROM http_loader_nodes WHERE expires <= clock_timestamp() FOR UPDATE SKIP LOCKED);
    SELECT coalesce(json_object_agg(name, sources), '{}') FROM http_loader_nodes WHERE expires > clock_timestamp();
$$;
