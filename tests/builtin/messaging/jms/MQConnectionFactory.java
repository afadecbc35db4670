package com.ibm.mq.jms;

import java.util.TreeMap;
import javax.jms.*;

/** Has the setters that IBM documents. It opens no socket, and fails with what it was given. */
public class MQConnectionFactory implements ConnectionFactory {
    private final TreeMap<String, Object> given = new TreeMap<>();

    public void setTransportType(int value) { given.put("transportType", value); }
    public void setHostName(String value) { given.put("hostName", value); }
    public void setPort(int value) { given.put("port", value); }
    public void setQueueManager(String value) { given.put("queueManager", value); }
    public void setChannel(String value) { given.put("channel", value); }
    public void setSSLCipherSuite(String value) { given.put("SSLCipherSuite", value); }
    public void setSSLFipsRequired(boolean value) { given.put("SSLFipsRequired", value); }

    public Connection createConnection() throws JMSException {
        throw new JMSException("given " + given);
    }

    public Connection createConnection(String user, String password) throws JMSException {
        return createConnection();
    }
}
