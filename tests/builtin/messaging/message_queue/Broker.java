import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.jms.*;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.filter.DestinationMapEntry;
import org.apache.activemq.security.*;

/** ActiveMQ with the connectors in the arguments, and a JMS client that takes orders on standard input. */
public class Broker {
    public static void main(String[] connectors) throws Exception {
        BrokerService broker = new BrokerService();
        broker.setUseJmx(false);
        broker.setDataDirectory("data");
        broker.getSystemUsage().getStoreUsage().setLimit(1L << 30);
        broker.getSystemUsage().getTempUsage().setLimit(1L << 28);
        SimpleAuthenticationPlugin logins = new SimpleAuthenticationPlugin(
            List.of(new AuthenticationUser("operator", System.getProperty("password"), "operators")));
        logins.setAnonymousAccessAllowed(true);
        List<DestinationMapEntry> rights = new ArrayList<>();
        for (String name : List.of("queue://open.>", "topic://open.>", "queue://ActiveMQ.>", "topic://ActiveMQ.>")) {
            rights.add(right(name, "anonymous,operators"));
        }
        rights.add(right("queue://closed.>", "operators"));
        broker.setPlugins(new BrokerPlugin[] {logins, new AuthorizationPlugin(new DefaultAuthorizationMap(rights))});
        for (String connector : connectors) {
            broker.addConnector(connector);
        }
        broker.start();
        Connection connection = new ActiveMQConnectionFactory(connectors[0]).createConnection();
        connection.start();
        Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
        System.out.println("ready");
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in));
        MessageConsumer consumer = null;
        for (String order; (order = orders.readLine()) != null; ) {
            String[] words = order.split(" ");
            Destination place = destination(words[1]);
            String answer = "done";
            switch (words[0]) {
                case "listen" -> consumer = session.createConsumer(place);
                case "receive" -> answer = describe(consumer.receive(30_000));
                case "text" -> session.createProducer(place).send(session.createTextMessage(
                    new String(Base64.getDecoder().decode(words[2]), StandardCharsets.UTF_8)));
                case "map" -> session.createProducer(place).send(session.createMapMessage());
                default -> answer = "" + broker.getDestination((ActiveMQDestination) place)
                    .getDestinationStatistics().getMessages().getCount();
            }
            System.out.println(answer);
        }
        Runtime.getRuntime().halt(0);
    }

    static String describe(Message message) throws JMSException {
        String text = message instanceof TextMessage textual ? textual.getText() : "not a text message";
        return (message.getJMSDeliveryMode() == DeliveryMode.PERSISTENT) + " " + message.getStringProperty("source")
            + " " + Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
    }

    static ActiveMQDestination destination(String name) {
        return ActiveMQDestination.createDestination(name, ActiveMQDestination.QUEUE_TYPE);
    }

    static AuthorizationEntry right(String name, String groups) throws Exception {
        AuthorizationEntry entry = new AuthorizationEntry();
        entry.setDestination(destination(name));
        entry.setRead(groups);
        entry.setWrite(groups);
        entry.setAdmin(groups);
        return entry;
    }
}
