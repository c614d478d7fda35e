-- The dead letters. This runs after postgres.sql, also as one transaction. It only adds to format 1, so
-- a release that knows no dead letters works beside it and leaves them alone.

CREATE TABLE http_loader_queues (
    source text PRIMARY KEY,
    stamp  text NOT NULL
);

CREATE TABLE http_loader_letters (
    source text NOT NULL,
    id     text NOT NULL,
    letter bytea NOT NULL,
    PRIMARY KEY (source, id)
);

-- STABLE gives all of its queries one snapshot.
CREATE FUNCTION http_loader_read_letters(_name text, _known text,
    OUT _token bigint, OUT _serial bigint, OUT _stamp text, OUT _ids text[], OUT _letters bytea[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT coalesce(max(token), 0), coalesce(max(serial), 0) INTO _token, _serial FROM http_loader_sources WHERE name = _name;
    _stamp := coalesce((SELECT stamp FROM http_loader_queues WHERE source = _name), '');
    IF _stamp <> _known THEN
        SELECT array_agg(id), array_agg(letter) INTO _ids, _letters FROM http_loader_letters WHERE source = _name;
    END IF;
END $$;

-- This is http_loader_apply, and under the lock that it takes, a change of the letters if there is a stamp.
CREATE FUNCTION http_loader_write(_name text, _node text, _ttl bigint, _token bigint, _serial bigint,
    _acknowledged bigint, _restore boolean, _state bytea, _credentials bytea, _clear boolean, _sightings bytea,
    _before bigint, _budget bigint, _limit bigint, _stamp text, _ids text[], _letters bytea[],
    OUT _verdict text, OUT _evicted bigint)
LANGUAGE plpgsql AS $$
DECLARE
    _durability text := current_setting('synchronous_commit');
BEGIN
    SELECT * INTO _verdict, _evicted FROM http_loader_apply(_name, _node, _ttl, _token, _serial,
        _acknowledged, _restore, _state, _credentials, _clear, _sightings, _before, _budget, _limit);
    IF _verdict <> 'accepted' OR _stamp = '' THEN
        RETURN;
    END IF;
    PERFORM set_config('synchronous_commit', _durability, true); -- it may have been taken for a renewal
    INSERT INTO http_loader_queues VALUES (_name, _stamp) ON CONFLICT (source) DO UPDATE SET stamp = excluded.stamp;
    IF _restore THEN
        DELETE FROM http_loader_letters WHERE source = _name;
    ELSE
        DELETE FROM http_loader_letters WHERE source = _name AND id = ANY (_ids);
    END IF;
    INSERT INTO http_loader_letters
        SELECT _name, id, letter FROM unnest(_ids, _letters) changes (id, letter) WHERE letter IS NOT NULL;
END $$;
