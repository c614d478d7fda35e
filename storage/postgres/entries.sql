-- The entries, which are dead letters and coverage, and the date of eviction. This runs after schema.sql, also as
-- one transaction. It only adds to format 1, so a release that knows none of it works beside it and leaves it alone.

CREATE TABLE http_loader_heads (
    source  text PRIMARY KEY,
    stamp   text NOT NULL,
    evicted bigint NOT NULL
) WITH (fillfactor = 50); -- a commit stays on its page

CREATE TABLE http_loader_entries (
    source text NOT NULL,
    name   text NOT NULL,
    value  bytea NOT NULL,
    PRIMARY KEY (source, name)
);

-- STABLE gives all of its queries one snapshot.
CREATE FUNCTION http_loader_read_entries(_name text, _known text, _prefix text,
    OUT _token bigint, OUT _serial bigint, OUT _stamp text, OUT _evicted bigint, OUT _names text[], OUT _values bytea[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT coalesce(max(token), 0), coalesce(max(serial), 0) INTO _token, _serial FROM http_loader_sources WHERE name = _name;
    SELECT coalesce(max(stamp), ''), coalesce(max(evicted), 0) INTO _stamp, _evicted FROM http_loader_heads WHERE source = _name;
    IF _stamp <> _known THEN
        SELECT array_agg(name), array_agg(value) INTO _names, _values
            FROM http_loader_entries WHERE source = _name AND starts_with(name, _prefix);
    END IF;
END $$;

-- This drops the oldest ids that are over the limit. It gives how many were still needed, and the last date of those.
CREATE FUNCTION http_loader_evict(_name text, _before bigint, _limit bigint, OUT _count bigint, OUT _through bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    stored record;
BEGIN
    _count := 0; _through := 0;
    SELECT number, seen INTO stored FROM http_loader_sources WHERE name = _name;
    IF stored.seen <= _limit THEN
        RETURN;
    END IF;
    WITH dropped AS (
        DELETE FROM http_loader_seen WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM http_loader_seen WHERE source = stored.number AND at > 0 ORDER BY at LIMIT stored.seen - _limit))
        RETURNING at
    ) SELECT count(*), coalesce(max(at), 0) INTO _count, _through FROM dropped WHERE at >= _before;
    UPDATE http_loader_sources SET seen = _limit WHERE name = _name;
END $$;

-- This is http_loader_apply with no limit, and under the lock that it takes, the eviction and any change of the entries.
CREATE FUNCTION http_loader_write(_name text, _node text, _ttl bigint, _token bigint, _serial bigint,
    _acknowledged bigint, _restore boolean, _state bytea, _credentials bytea, _clear boolean, _sightings bytea,
    _before bigint, _budget bigint, _limit bigint, _floor bigint, _stamp text, _names text[], _values bytea[],
    OUT _verdict text, OUT _evicted bigint, OUT _through bigint)
LANGUAGE plpgsql AS $$
DECLARE
    _durability text := current_setting('synchronous_commit');
BEGIN
    _through := 0;
    SELECT * INTO _verdict, _evicted FROM http_loader_apply(_name, _node, _ttl, _token, _serial,
        _acknowledged, _restore, _state, _credentials, _clear, _sightings, _before, _budget, 9223372036854775807);
    IF _verdict <> 'accepted' THEN
        RETURN;
    END IF;
    IF length(_sightings) > 0 OR _before > 0 THEN
        SELECT * INTO _evicted, _through FROM http_loader_evict(_name, _before, _limit);
    END IF;
    _through := greatest(_through, _floor);
    IF _stamp = '' AND _through = 0 AND NOT _clear THEN
        RETURN;
    END IF;
    PERFORM set_config('synchronous_commit', _durability, true); -- it may have been taken for a renewal
    INSERT INTO http_loader_heads AS h VALUES (_name, _stamp, _through) ON CONFLICT (source) DO UPDATE
        SET stamp = coalesce(nullif(_stamp, ''), h.stamp), evicted = CASE WHEN _clear THEN 0 ELSE greatest(h.evicted, _through) END;
    IF _restore THEN
        DELETE FROM http_loader_entries WHERE source = _name;
    ELSE
        DELETE FROM http_loader_entries WHERE source = _name AND name = ANY (_names);
    END IF;
    INSERT INTO http_loader_entries
        SELECT _name, name, value FROM unnest(_names, _values) changes (name, value) WHERE value IS NOT NULL;
END $$;
