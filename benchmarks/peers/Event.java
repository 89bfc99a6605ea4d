import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The fields of an impression or a click that the job needs. A click has no ad. */
@JsonIgnoreProperties(ignoreUnknown = true)
public class Event {
    private static final ObjectReader READER = new ObjectMapper().readerFor(Event.class);

    @JsonAlias("impression_id")
    public String id;
    public String ad;
    public long time;

    public static Event parse(byte[] json) {
        try {
            return READER.readValue(json);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
